! Each of two ranks has one element of x.
program main
  implicit none
  complex(8), external :: zdotc
  complex(8) :: x(1), whole
  integer :: grid, rank, ranks, layout(9), info

  call blacs_pinfo(rank, ranks)
  call blacs_get(-1, 0, grid)
  call blacs_gridinit(grid, 'R', 2, 1)
  call descinit(layout, 2, 1, 1, 1, 0, 0, grid, 1, info)
  x = merge((1, 2), (3, 4), rank == 0)
  call pzdotc(2, whole, x, 1, 1, layout, 1, x, 1, 1, layout, 1)
  info = nint(real(zdotc(1, x, 1, x, 1)))
  if (rank == 0) print '(a, i0, a, i0)', 'own ', info, ', whole ', nint(whole%re)
  call blacs_exit(0)
end program
