cmake_minimum_required(VERSION 3.20)

file(STRINGS include/zetasketch/zetasketch.h version_line REGEX "define ZS_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(zetasketch-udf VERSION ${version} LANGUAGES C)

option(ZS_TESTS "Build the unit tests" OFF)
set(ZS_SANITIZE "" CACHE STRING "Sanitizers for everything, as -fsanitize takes them")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/ProtobufC.cmake)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
  -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wcast-qual -Wformat=2 -Wundef -Wvla
  -Wstrict-prototypes -Wmissing-prototypes -Werror)
if(ZS_SANITIZE)
  add_compile_options(-fsanitize=${ZS_SANITIZE} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${ZS_SANITIZE})
endif()

# The library: the HyperLogLog core and both codecs. It does no I/O.
add_library(zetasketch STATIC
  src/api/build.c
  src/api/context.c
  src/api/convert.c
  src/api/outline.c
  src/api/read.c
  src/base/buffer.c
  src/base/error.c
  src/hll/backlog.c
  src/hll/bias.c
  src/hll/entries.c
  src/hll/estimate.c
  src/hll/hll.c
  src/hll/union.c
  src/kernels/dispatch.c
  src/kernels/portable.c
  src/sketch/decode.c
  src/sketch/encode.c
  src/sketch/envelope.c
  src/sketch/fingerprint.c
  src/sketch/sparse.c
  src/sketch/text.c
  src/sketch/value_type.c
  src/state/compact.c
  src/state/decode.c
  src/state/digest.c
  src/state/key.c
  src/state/large.c
  src/state/lineage.c
  ${ZS_PROTO_SOURCE})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  target_sources(zetasketch PRIVATE src/kernels/avx2.c)
  set_source_files_properties(src/kernels/avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mpopcnt")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  target_sources(zetasketch PRIVATE src/kernels/neon.c)
endif()
target_include_directories(zetasketch PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                      PRIVATE src)
target_include_directories(zetasketch SYSTEM PRIVATE ${ZS_PROTO_INCLUDE_DIR})
target_link_libraries(zetasketch PRIVATE $<BUILD_INTERFACE:${PROTOBUF_C_LIBRARY}>
                                         $<INSTALL_INTERFACE:protobuf-c> m)
# A fused multiply-add rounds differently, and an estimate must be the same on every CPU.
target_compile_options(zetasketch PRIVATE -ffp-contract=off)

# The worker: ClickHouse's stream and the SQL functions.
add_library(zetasketch-worker STATIC
  src/udf/arguments.c
  src/udf/build_handlers.c
  src/udf/chunk.c
  src/udf/functions.c
  src/udf/headers.c
  src/udf/input.c
  src/udf/output.c
  src/udf/pipe.c
  src/udf/serve.c
  src/udf/sketch_handlers.c
  src/udf/state_handlers.c
  src/udf/types.c
  src/udf/worker.c)
target_include_directories(zetasketch-worker PUBLIC src)
target_link_libraries(zetasketch-worker PUBLIC zetasketch)

add_executable(zetasketch-udf
  src/cli/access.c
  src/cli/check.c
  src/cli/config.c
  src/cli/drafts.c
  src/cli/files.c
  src/cli/help.c
  src/cli/inspect.c
  src/cli/install.c
  src/cli/main.c
  src/cli/options.c
  src/cli/site.c
  src/sql/constants.c
  src/sql/sql.c)
include(cmake/EmbedSql.cmake)
target_include_directories(zetasketch-udf SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(zetasketch-udf PRIVATE zetasketch-worker)

include(cmake/Cloud.cmake)
include(cmake/Install.cmake)

option(ZS_FUZZ "Link the tests' fuzz targets with libFuzzer" OFF)
option(ZS_BENCH "Build the benchmark's programs" OFF)
if(ZS_TESTS OR ZS_BENCH)
  add_subdirectory(tests/model)
endif()
if(ZS_BENCH)
  add_subdirectory(tests/bench)
endif()
if(ZS_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
