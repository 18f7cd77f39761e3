# test/faults/watch.c stands between the library and these.
$(BUILD)/test/faults: SUITE_LDFLAGS := \
	-Wl,--wrap=posix_memalign,--wrap=realloc,--wrap=free,--wrap=pthread_create,--wrap=fsync
