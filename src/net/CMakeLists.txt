fleetlens_library(net PUBLIC fleetlens_base PRIVATE Boost::headers CURL::libcurl ZLIB::ZLIB)
