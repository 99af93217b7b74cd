# Writes generated/sql_templates.h, which has each src/sql/NAME.sql as the C string SQL_NAME.

set(text "")
foreach(name fingerprint ids states hll_count)
  set(file ${PROJECT_SOURCE_DIR}/src/sql/${name}.sql)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${digits})
  string(TOUPPER ${name} symbol)
  string(APPEND text "static const char SQL_${symbol}[] = {${bytes}0};\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/sql_templates.h CONTENT "${text}")
