opsweep_library(reports USES opsweep::runs opsweep::networks PRIVATE pugixml::pugixml)
opsweep_embed(opsweep_reports report_page_files "${CMAKE_CURRENT_SOURCE_DIR}/page" *.*)
