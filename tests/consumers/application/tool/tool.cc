#include <iostream>

extern "C" double scaled_square(double factor, double x);

int main() { std::cout << scaled_square(2, 3); }
