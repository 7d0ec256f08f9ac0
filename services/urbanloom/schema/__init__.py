"""The protos as the one schema: services, requests, study files and errors."""
