# fleetlens_embed_deploy_files(TARGET)
#
# Adds what `fleetlens generate` needs of deploy/ to TARGET, as the definition of DeployFiles().
function(fleetlens_embed_deploy_files target)
  set(root ${PROJECT_SOURCE_DIR}/deploy)
  file(GLOB files CONFIGURE_DEPENDS ${root}/grafana/dashboards/*.json)
  list(APPEND files ${root}/cloudformation/workspaces.yaml ${root}/prometheus/rules.yml)
  file(GLOB_RECURSE install_files CONFIGURE_DEPENDS ${root}/install/*)
  list(APPEND files ${install_files})
  set(embed ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/EmbedFiles.cmake)
  add_custom_command(
    OUTPUT deploy_files.cpp
    COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DROOT=${root} -DHEADER=setup/deploy_files.h -DTYPE=DeployFile
            -DOUTPUT=deploy_files.cpp -P ${embed}
    DEPENDS ${files} ${embed}
    COMMENT "Embedding the rules, the template and the dashboards"
    VERBATIM)

  # A library of its own, so that TARGET's other files do not wait for it.
  add_library(${target}_deploy STATIC ${CMAKE_CURRENT_BINARY_DIR}/deploy_files.cpp)
  target_include_directories(${target}_deploy PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE ${target}_deploy)
endfunction()
