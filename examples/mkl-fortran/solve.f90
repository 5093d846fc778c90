! Solves 2x + y = 5 and x + 3y = 10 with LAPACK.
program solve
  implicit none
  double precision :: a(2, 2) = reshape([2, 1, 1, 3], [2, 2]), b(2) = [5, 10]
  integer :: pivots(2), info

  call dgesv(2, 1, a, 2, pivots, b, 2, info)
  if (info /= 0) stop 1
  print '("x = ", i0, ", y = ", i0)', nint(b)
end program
