include 'mkl_dfti.f90'
include 'mkl_service.f90'
include 'mkl_spblas.f90'
include 'mkl_vsl.f90'

program main
  use mkl_dfti
  use mkl_service
  use mkl_spblas
  use mkl_vsl
  implicit none
  type(dfti_descriptor), pointer :: plan
  type(sparse_matrix_t) :: matrix
  type(matrix_descr) :: general
  type(vsl_stream_state) :: stream
  complex(8) :: x(4) = [1, 2, 3, 4]
  real(8) :: values(2) = [2, 3], y(2) = 0, draws(10000)
  integer :: rows(3) = [1, 2, 3], columns(2) = [2, 1], status

  status = DftiCreateDescriptor(plan, DFTI_DOUBLE, DFTI_COMPLEX, 1, 4)
  status = status + DftiCommitDescriptor(plan)
  status = status + DftiComputeForward(plan, x)
  general%type = SPARSE_MATRIX_TYPE_GENERAL
  status = status + mkl_sparse_d_create_csr(matrix, SPARSE_INDEX_BASE_ONE, 2, 2, rows, rows(2:), &
                                            columns, values)
  status = status + mkl_sparse_d_mv(SPARSE_OPERATION_NON_TRANSPOSE, 1d0, matrix, general, &
                                    [1d0, 10d0], 0d0, y)
  status = status + vslnewstream(stream, VSL_BRNG_MT19937, 7)
  status = status + vdrnguniform(VSL_RNG_METHOD_UNIFORM_STD, stream, size(draws), draws, 0d0, 10d0)
  call mkl_set_num_threads(1)
  print '(*(i0, 1x))', status, nint(real(x)), nint(y), nint(sum(draws) / size(draws)), &
    mkl_get_max_threads()
end program
