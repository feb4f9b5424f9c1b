# cmake -DFILES=a;b -DHEADER=file.h -DTYPE=Name [-DROOT=folder] -DOUTPUT=file -P EmbedFiles.cmake
#
# Writes the definition of Names(), which HEADER declares as a span of Name {name, digest, content}. A file's name
# is its path below ROOT, or without one its last part. The contents are constants, and take memory only once read.

set(rows "")
foreach(path IN LISTS FILES)
  if(ROOT)
    file(RELATIVE_PATH name ${ROOT} ${path})
  else()
    cmake_path(GET path FILENAME name)
  endif()
  file(SIZE ${path} size)
  file(SHA1 ${path} digest)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" escaped "${hex}")
  string(APPEND rows "      {\"${name}\", \"${digest}\", {\"${escaped}\", ${size}}},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"${HEADER}\"

std::span<const fleetlens::${TYPE}> fleetlens::${TYPE}s() {
  static constexpr ${TYPE} kFiles[] = {
${rows}  };
  return kFiles;
}
")
