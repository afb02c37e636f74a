hlokit_tablegen(Dialect.td Dialect.h.inc -gen-dialect-decls)
hlokit_tablegen(Dialect.td Dialect.cpp.inc -gen-dialect-defs)
hlokit_tablegen(Attributes.td Enums.h.inc -gen-enum-decls)
hlokit_tablegen(Attributes.td Enums.cpp.inc -gen-enum-defs)
hlokit_tablegen(Attributes.td Attributes.h.inc -gen-attrdef-decls -attrdefs-dialect=sdy)
hlokit_tablegen(Attributes.td Attributes.cpp.inc -gen-attrdef-defs -attrdefs-dialect=sdy)

foreach(family Collectives Computations Placement)
  hlokit_op_family(${family} sdy generated)
endforeach()

hlokit_library(sdy USES ir SOURCES ${generated})
