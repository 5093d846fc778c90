# Downloads a Debian source package into the current folder:
#   cmake -DPACKAGE=onednn -DSUITE=trixie -P debian-source.cmake
# It uses the machine's configured mirror with a private sources list, so apt's state is unchanged.
cmake_minimum_required(VERSION 3.19)

execute_process(COMMAND apt-get indextargets --format "$(REPO_URI)" "Label: Debian"
                OUTPUT_VARIABLE mirrors ERROR_QUIET)
string(REGEX MATCH "[^\n]+" mirror "${mirrors}")
if(NOT mirror)
  message(FATAL_ERROR " apt knows no Debian mirror. Run `apt-get update` on a Debian system.")
endif()

set(state "${CMAKE_CURRENT_BINARY_DIR}/apt")
file(MAKE_DIRECTORY "${state}/lists/partial")
file(WRITE "${state}/debian.list"
     "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror} ${SUITE} main\n")
foreach(command IN ITEMS "update;--error-on=any" "source;--download-only;${PACKAGE}")
  execute_process(
    COMMAND apt-get "-oDir::Etc::SourceList=${state}/debian.list" -oDir::Etc::SourceParts=-
            "-oDir::State::Lists=${state}/lists" "-oDir::Cache=${state}" ${command}
    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE errors)
  if(failed)
    string(REGEX MATCH "[^\n]+\n*$" reason "${errors}")
    message(FATAL_ERROR " apt-get: ${reason}")
  endif()
endforeach()
