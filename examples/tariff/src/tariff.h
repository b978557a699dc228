#pragma once
#include <string>

// In cents, for a parcel to a zone from 1 up.
long rate(int zone, long grams);

// The zones that a van visits, as digits: each once, nearest first.
std::string route(std::string zones);

// An address as one word for the label printer, and back.
std::string encode(const std::string& address);
std::string decode(const std::string& word);
