THREADS_PROGRAM := test/threads/threads

$(BUILD)/$(THREADS_PROGRAM): $(THREADS_PROGRAM).c test/faults/specimens.c $(SHARED)
	$(QUIET) $(LINK_PROGRAM) -Itest -ldl

.PHONY: test-threads test-openblas
test-threads: ## Run every use of threads under the thread sanitizer
	$(MAKE) BUILD=$(BUILD)/tsan CFLAGS="-O1 -g1 -fsanitize=thread" $(BUILD)/tsan/$(THREADS_PROGRAM)
	OPENBLAS_NUM_THREADS=1 TSAN_OPTIONS=halt_on_error=1 $(BUILD)/tsan/$(THREADS_PROGRAM) 1

# The library path picks each variant, so the system's alternatives stay as they are.
OPENBLAS_VARIANTS = /usr/lib/$(shell $(CC) -print-multiarch)/openblas
test-openblas: $(BUILD)/$(THREADS_PROGRAM) ## Compare 8 threads with one on Debian's OpenBLAS variants
	@for variant in serial pthread openmp; do \
		[ -e $(OPENBLAS_VARIANTS)-$$variant/libopenblas.so.0 ] || \
			{ echo "$@ needs the package libopenblas0-$$variant" >&2; exit 1; }; \
		LD_LIBRARY_PATH=$(OPENBLAS_VARIANTS)-$$variant $< 10 $$variant || exit 1; \
	done
