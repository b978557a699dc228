CXXFLAGS = -std=c++17 -Wall

build/tariff: src/main.cpp src/tariff.cpp src/tariff.h
	mkdir -p build
	$(CXX) $(CXXFLAGS) -O1 -o $@ src/main.cpp src/tariff.cpp

test:
	mkdir -p build
	$(CXX) $(CXXFLAGS) --coverage -Isrc -o build/tests tests/tariff_test.cpp src/tariff.cpp
	build/tests
	gcovr --exclude-throw-branches --exclude-unreachable-branches --cobertura build/coverage.xml

.PHONY: test
