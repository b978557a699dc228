"""Searches in place, for code that only a test's own fixtures can reach.

A view needs its application and database, and a recipe can make neither. So the test itself is
edited: a number in its URL, a second row in its fixture, a variable in its environment. Each such
*variant* runs on both sides, and all that the test code sees is compared. Its assertions were
written for other inputs, so they only say which values to look at.
"""
