"""The five gRPC services. Each converts, calls the library and converts back."""
