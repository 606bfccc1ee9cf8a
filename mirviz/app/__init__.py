"""The Qt window. `worker`, `opening` and `launch` import no Qt, so that work can start while Qt loads."""
