#include <iostream>
#include <numeric>
#include <vector>

int main() {
  std::vector<int> numbers(100);
  std::iota(numbers.begin(), numbers.end(), 1);
  const bool right = std::accumulate(numbers.begin(), numbers.end(), 0) == 5050;
  std::cout << __VERSION__ << "\ncompiler test " << (right ? "passed" : "failed") << '\n';
  return right ? 0 : 1;
}
