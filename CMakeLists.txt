cmake_minimum_required(VERSION 3.25)
project(paddock VERSION 0.1.0 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR "g++ 12 miscompiles coroutines: it destroys temporaries in co_await expressions twice. "
                      "Use clang++-19, as scripts/build does.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Start-up and idle memory go by the program's size. What is hot is marked below.
set(CMAKE_CXX_FLAGS_RELEASE "-Os")

option(PADDOCK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PADDOCK_THREADS "Build with ThreadSanitizer" OFF)

find_package(Threads REQUIRED)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED COMPONENTS url)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(spdlog REQUIRED)

# The program starts once for each job, and loading these as shared libraries took a third of a small local run.
# OpenSSL stays shared, so that the system's updates reach it.
function(find_static variable)
  foreach(name IN LISTS ARGN)
    find_library(${name}_archive lib${name}.a REQUIRED)
    list(APPEND found ${${name}_archive})
  endforeach()
  set(${variable} ${found} PARENT_SCOPE)
endfunction()
find_static(base_archives git2 ssh2 mbedtls mbedx509 mbedcrypto http_parser pcre2-8 z archive zstd re2 utf8proc yaml)
find_static(cmark_archive cmark-gfm)
find_static(pugixml_archive pugixml)
find_static(sqlite_archive sqlite3)
find_library(acl_library acl REQUIRED)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-missing-designated-field-initializers
                    -fstack-protector-strong -fvisibility=hidden -ffunction-sections -fdata-sections
                    "SHELL:-Xclang -fno-pch-timestamp")
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
if(PADDOCK_SANITIZE)
  add_compile_options(-O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
  # Asio would reuse a finished coroutine's frame, and so hide a reference into it.
  add_compile_definitions(BOOST_ASIO_DISABLE_AWAITABLE_FRAME_RECYCLING BOOST_ASIO_DISABLE_SMALL_BLOCK_RECYCLING)
elseif(PADDOCK_THREADS)
  add_compile_options(-O1 -gline-tables-only -fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()

# One library a folder. ARCHITECTURE.md says which may use which, and scripts/lint holds the includes to it.
function(paddock_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/app/main\\.cpp$")
  add_library(${folder} STATIC ${sources})
  target_link_libraries(${folder} PUBLIC ${ARGN})
  if(NOT folder STREQUAL "base")
    target_precompile_headers(${folder} REUSE_FROM base)
  endif()
endfunction()

paddock_library(base ${base_archives} ${acl_library} Threads::Threads Boost::url fmt::fmt
                nlohmann_json::nlohmann_json OpenSSL::SSL spdlog::spdlog)
target_link_options(base PUBLIC LINKER:--wrap=git_mbedtls_stream_global_init)  # See base/git/handle.cpp.
target_include_directories(base PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(base PUBLIC BOOST_ASIO_SEPARATE_COMPILATION BOOST_BEAST_SEPARATE_COMPILATION
                           BOOST_ASIO_NO_DEPRECATED BOOST_ASIO_NO_TYPEID _GLIBCXX_ASSERTIONS PADDOCK_VERSION="${PROJECT_VERSION}")
target_precompile_headers(base PRIVATE base/precompiled.hpp)

set_source_files_properties(base/json.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

paddock_library(workflows base ${cmark_archive})
paddock_library(db base ${sqlite_archive})
paddock_library(actions base db)
paddock_library(runners base workflows db ${pugixml_archive})
paddock_library(bot actions runners)
paddock_library(app bot CLI11::CLI11)

# Writes a folder's files to NAME.inc, as the rows of an array of EmbeddedFile, for one source to include.
function(embed_folder name folder source)
  set(folder ${PROJECT_SOURCE_DIR}/${folder})
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*)
  list(FILTER paths EXCLUDE REGEX "__pycache__")
  foreach(path IN LISTS paths)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${path})
    file(SIZE ${folder}/${path} size)
    file(READ ${folder}/${path} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND table "{\"${path}\", {\"${bytes}\", ${size}}},  // NOLINT\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/${name}.inc CONTENT "@table@" @ONLY)
  set_source_files_properties(${source} PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
endfunction()

# These are part of the program, so that a host needs nothing of ours beside it.
embed_folder(python_files runners/host/python runners/host/testing/command.cpp)
embed_folder(dashboard_files app/dashboard/web app/dashboard/files.cpp)

add_executable(paddock app/main.cpp)
target_link_libraries(paddock PRIVATE app)
if(NOT PADDOCK_SANITIZE AND NOT PADDOCK_THREADS)
  # The last keeps the static constructors together, so that starting does not touch a page of every source's code.
  target_link_options(paddock PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,keep-text-section-prefix)
endif()

file(GLOB replay_sources CONFIGURE_DEPENDS bench/replay/*.cpp)
add_executable(replay EXCLUDE_FROM_ALL ${replay_sources})
target_link_libraries(replay PRIVATE runners)
target_precompile_headers(replay REUSE_FROM base)

find_package(GTest)
if(GTest_FOUND)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/*_test.cpp)
  add_executable(unit_tests EXCLUDE_FROM_ALL ${test_sources})
  target_link_libraries(unit_tests PRIVATE app GTest::gmock_main)
  target_precompile_headers(unit_tests PRIVATE <gmock/gmock.h> <gtest/gtest.h> base/precompiled.hpp)
  target_compile_definitions(unit_tests PRIVATE PADDOCK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()

# Every build knows of it, so that the linter does. scripts/fuzz makes it in the sanitized one.
file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.cpp)
add_executable(fuzzers EXCLUDE_FROM_ALL ${fuzz_sources})
target_link_libraries(fuzzers PRIVATE runners)
target_link_options(fuzzers PRIVATE -fsanitize=fuzzer)
target_precompile_headers(fuzzers REUSE_FROM base)

include(packaging/install.cmake)
