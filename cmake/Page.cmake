# fleetlens_embed_page(TARGET)
#
# Bundles web/ and adds the result to TARGET as the definition of PageFiles(). The three npm packages that this
# takes are installed into the build folder, at the versions and checksums of web/package-lock.json.
function(fleetlens_embed_page target)
  find_program(NPM npm)
  if(NOT NPM)
    message(FATAL_ERROR "The web page is bundled with npm, which is not on the PATH. Install it: apt-get install npm")
  endif()
  set(web ${PROJECT_SOURCE_DIR}/web)
  set(work ${PROJECT_BINARY_DIR}/web)
  file(MAKE_DIRECTORY ${work})

  set(manifests ${web}/package.json ${web}/package-lock.json ${web}/.npmrc)
  add_custom_command(
    OUTPUT ${work}/installed
    COMMAND ${CMAKE_COMMAND} -E copy ${manifests} .
    COMMAND ${NPM} ci --omit=dev --prefer-offline --loglevel=error
    COMMAND ${CMAKE_COMMAND} -E touch installed
    DEPENDS ${manifests}
    WORKING_DIRECTORY ${work}
    COMMENT "Installing the web page's npm packages"
    VERBATIM)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${web}/src/*)
  set(files ${web}/src/index.html ${web}/src/icon.svg ${work}/page.js ${work}/page.css)
  set(embed ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/EmbedFiles.cmake)
  add_custom_command(
    OUTPUT ${work}/page_files.cpp
    BYPRODUCTS ${work}/page.js ${work}/page.css
    COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${work}/node_modules
            node_modules/.bin/esbuild ${web}/src/main.tsx --outfile=page.js --bundle --minify --format=esm
            --target=es2022 --log-level=warning
    COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DHEADER=server/page/files.h -DTYPE=PageFile
            -DOUTPUT=page_files.cpp -P ${embed}
    DEPENDS ${work}/installed ${sources} ${web}/tsconfig.json ${embed}
    WORKING_DIRECTORY ${work}
    COMMENT "Bundling the web page"
    VERBATIM)

  # A library of its own, so that TARGET's other files do not wait for npm.
  add_library(${target}_page STATIC ${work}/page_files.cpp)
  target_include_directories(${target}_page PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE ${target}_page)
endfunction()
