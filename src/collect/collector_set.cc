namespace fleetlens {}
