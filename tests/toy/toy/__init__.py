"""A plug-in service for the tests. Its stubs are compiled into build/toy."""
