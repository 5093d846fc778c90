# For the smoke tests that need MPI: two ranks on this machine, through shared memory.
function(add_two_rank_test target passed)
  add_test(NAME ${target} COMMAND "${MPIEXEC_EXECUTABLE}" -n 2 $<TARGET_FILE:${target}>)
  set(intel I_MPI_FABRICS=shm I_MPI_HYDRA_BOOTSTRAP=fork)
  set(open OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
  set_tests_properties(${target} PROPERTIES
    ENVIRONMENT "${intel};${open}" PASS_REGULAR_EXPRESSION "${passed}" TIMEOUT 300)
endfunction()
