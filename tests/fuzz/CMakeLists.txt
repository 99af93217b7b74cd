# With ZS_FUZZ these are libFuzzer programs. Without, they are tests that replay the seeds, and any
# inputs that once failed.
set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)

# The seeds are made with the binary, which a cross build cannot run.
if(NOT ZS_FUZZ AND NOT CMAKE_CROSSCOMPILING)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_test(NAME seeds COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/seeds.py ${seeds})
  set(environment
    PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts/lib:${PROJECT_SOURCE_DIR}/tests/engine
    ZETASKETCH_BINARY=$<TARGET_FILE:zetasketch-udf>)
  set_tests_properties(seeds PROPERTIES FIXTURES_SETUP seeds ENVIRONMENT "${environment}")
endif()

foreach(name sketch text state stream)
  add_executable(fuzz-${name} fuzz_${name}.c fuzz.c)
  target_link_libraries(fuzz-${name} PRIVATE model zetasketch-worker)
  if(ZS_FUZZ)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    continue()
  endif()
  target_sources(fuzz-${name} PRIVATE replay.c)
  if(TEST seeds)
    file(GLOB findings CONFIGURE_DEPENDS findings/${name}-*)
    add_test(NAME replay-${name} COMMAND fuzz-${name} "${seeds}/${name}/*" ${findings})
    set_tests_properties(replay-${name} PROPERTIES FIXTURES_REQUIRED seeds)
  endif()
endforeach()
