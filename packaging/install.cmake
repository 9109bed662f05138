# `cmake --install build`, and a .deb from `cpack --config build/CPackConfig.cmake`.

install(TARGETS paddock DESTINATION bin)
install(FILES packaging/paddock-server.service packaging/paddock-runner.service DESTINATION lib/systemd/system)
install(FILES packaging/users.conf DESTINATION lib/sysusers.d RENAME paddock.conf)
install(FILES packaging/folders.conf DESTINATION lib/tmpfiles.d RENAME paddock.conf)
install(FILES README.md packaging/runner.yml DESTINATION share/doc/paddock)
install(DIRECTORY docs DESTINATION share/doc/paddock)

function(install_completion shell folder name)
  set(script ${PROJECT_BINARY_DIR}/generated/completion.${shell})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:paddock>\" completion ${shell} OUTPUT_FILE \"${script}\"
                                COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${script} DESTINATION share/${folder} RENAME ${name})
endfunction()
install_completion(bash bash-completion/completions paddock)
install_completion(zsh zsh/vendor-completions _paddock)
install_completion(fish fish/vendor_completions.d paddock.fish)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "Paddock's maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "CI and a pull request bot for scarce hardware")
set(CPACK_PACKAGE_DESCRIPTION "Runs GitHub Actions workflows on your own hosts and cards, and reruns only the test
cases that failed. One program is the server, the runner and the command line.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "bubblewrap, ca-certificates, systemd | systemd-standalone-sysusers, systemd | systemd-standalone-tmpfiles")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "git, nodejs, python3")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
