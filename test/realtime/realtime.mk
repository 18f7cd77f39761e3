REALTIME := $(BUILD)/test/realtime

$(REALTIME)/host: test/realtime/host.c test/realtime/host.h | dependencies
	$(QUIET) $(CC) -std=c11 $(WARNINGS) $(CFLAGS) $(LDFLAGS) -rdynamic -Wl,-z,now $< -o $@ \
		-pthread -ldl

$(REALTIME)/plugin.so: test/realtime/plugin.c test/faults/specimens.c test/realtime/host.h $(SHARED)
	$(QUIET) $(LINK_PROGRAM) -Itest -shared -fPIC

.PHONY: test-realtime
test: test-realtime
test-realtime: $(REALTIME)/host $(REALTIME)/plugin.so ## Check the real-time promise
	$^
