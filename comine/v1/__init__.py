"""Generated from protos/comine/v1 by `make protos`."""
