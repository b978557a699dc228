// Answers one request a line: "rate ZONE GRAMS", "route ZONES", "encode TEXT" or "decode WORD".
#include <cstdio>
#include <cstring>

#include "tariff.h"

int main() {
    char line[4096];
    while (std::fgets(line, sizeof line, stdin)) {
        line[std::strcspn(line, "\n")] = 0;
        int zone;
        long grams;
        if (std::sscanf(line, "rate %2d %9ld", &zone, &grams) == 2) {
            std::printf("%ld\n", rate(zone, grams));
        } else if (!std::strncmp(line, "route ", 6)) {
            std::puts(route(line + 6).c_str());
        } else if (!std::strncmp(line, "encode ", 7)) {
            std::puts(encode(line + 7).c_str());
        } else if (!std::strncmp(line, "decode ", 7)) {
            std::puts(decode(line + 7).c_str());
        } else {
            std::puts("unknown request");
            return 2;
        }
    }
}
