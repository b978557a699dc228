#include "tariff.h"

#include <cassert>

int main() {
    assert(rate(1, 400) == 350);
    assert(rate(1, 400) == 350);
    assert(rate(2, 1200) == 600);
    assert(route("1223") == "123");
    assert(encode("Quay") == "Quay");
    assert(decode("Mill+Lane") == "Mill Lane");
}
