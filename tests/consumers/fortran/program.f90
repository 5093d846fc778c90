program main
  implicit none
  complex(8), external :: zdotc, zdotu, zladiv
  complex(4), external :: cdotc
  complex(8) :: x(2) = [(1, 2), (3, 4)]
  real(8) :: a(2, 2) = reshape([1, 4, 2, 4], [2, 2]), b(2) = [11, 28], roots(2)
  integer :: pivots(2), info

  print '(a, 2i4)', 'zdotc', parts(zdotc(2, x, 1, x, 1))
  print '(a, 2i4)', 'zdotu', parts(zdotu(2, x, 1, x, 1))
  print '(a, 2i4)', 'cdotc', parts(cmplx(cdotc(2, cmplx(x), 1, cmplx(x), 1), kind=8))
  print '(a, 2i4)', 'zladiv', parts(zladiv(x(1) * x(2), x(1)))
  call dgesv(2, 1, a, 2, pivots, b, 2, info)
  print '(a, 4i4)', 'dgesv', nint(b), pivots
  ! Vector maths loads kernels of its own, by other means.
  call vdsqrt(2, [25d0, 49d0], roots)
  print '(a, 2i4)', 'vdsqrt', nint(roots)
contains
  function parts(z)
    complex(8), intent(in) :: z
    integer :: parts(2)
    parts = nint([z%re, z%im])
  end function
end program
