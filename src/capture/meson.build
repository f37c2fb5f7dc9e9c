capture_sources = files()
