#include "tariff.h"

#include <algorithm>

long rate(int zone, long grams) {
    long steps = (grams + 499) / 500;
    return 300 + zone * 50 * steps;
}

std::string route(std::string zones) {
    std::sort(zones.begin(), zones.end());
    zones.erase(std::unique(zones.begin(), zones.end()), zones.end());
    return zones;
}

std::string encode(const std::string& address) {
    std::string word = address;
    std::replace(word.begin(), word.end(), ' ', '+');
    return word;
}

std::string decode(const std::string& word) {
    std::string address = word;
    std::replace(address.begin(), address.end(), '+', ' ');
    return address;
}
