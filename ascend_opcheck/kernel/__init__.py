"""The compiled front end: a kernel's own C++, built by the system's compiler, on the model."""
