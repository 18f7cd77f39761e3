FUZZ_SECONDS ?= 10
FUZZ_CC ?= clang
FUZZ := $(BUILD)/fuzz
FUZZERS := model checkpoint observable
FUZZ_CFLAGS = $(SANITIZE) -fsanitize=fuzzer-no-link
FUZZ_SOURCES := test/fuzz/target.c $(addprefix test/faults/,mutate.c readers.c specimens.c)

# The kernels take minutes to build with the fuzzer's instruments, and they parse nothing. Only the
# baseline ones run here, under the sanitizers alone.
ifdef FUZZING
$(OBJECTS): override CFLAGS = $(FUZZ_CFLAGS)
$(foreach isa,$(filter-out baseline,$(ISAS)),%.$(isa).o %.$(isa).f32.o): FUZZ_CFLAGS = -O0
%.baseline.o %.baseline.f32.o: FUZZ_CFLAGS = $(SANITIZE) -O0
endif

.PHONY: fuzz fuzz-library $(FUZZERS:%=fuzz-%)
fuzz: $(FUZZERS:%=fuzz-%) ## Fuzz each parser for FUZZ_SECONDS; fuzz-model and the like run one

$(FUZZ)/lib/libqrl.a: fuzz-library ;
fuzz-library:
	@$(MAKE) --no-print-directory BUILD=$(FUZZ) CC=$(FUZZ_CC) FUZZING=1 $(FUZZ)/lib/libqrl.a

$(FUZZERS:%=$(FUZZ)/%): $(FUZZ)/%: $(FUZZ_SOURCES) $(FUZZ)/lib/libqrl.a
	$(QUIET) $(FUZZ_CC) -Iinclude -Ilibqrl -Itest $(WARNINGS) $(SANITIZE) -fsanitize=fuzzer \
		-DREADER=read_$* $^ $(MODULE_LIBS) -o $@

$(FUZZ)/write_seeds: test/fuzz/write_seeds.c test/faults/specimens.c $(SHARED)
	$(QUIET) $(LINK_PROGRAM) -Itest

# The seeds include version 1's files, and their own words make a dictionary to guide the fuzzer.
$(FUZZ)/words: $(FUZZ)/write_seeds
	$(QUIET) mkdir -p $(FUZZERS:%=$(FUZZ)/corpus/%) && cd $(FUZZ)/corpus && ../write_seeds
	@for kind in model checkpoint; do cp test/data/v1/$${kind}_* $(FUZZ)/corpus/$$kind; done
	@{ grep -ohE '"[a-zA-Z_][a-zA-Z0-9_. ]{0,40}"' $(FUZZ)/corpus/*/seed* test/data/v1/* | sort -u; \
		printf '"%s"\n' null true -1 1e308 1e-320 4294967296 9223372036854775807 [] {} \
			'\\u0041' '\\ud83c\\udfb2'; } >$@

# The corpus grows from run to run, and an input that fails is kept beside the fuzzer.
$(FUZZERS:%=fuzz-%): fuzz-%: $(FUZZ)/% $(FUZZ)/words
	@echo "Fuzzing the $* parser for $(FUZZ_SECONDS) s"
	@QRL_ISA=baseline OPENBLAS_NUM_THREADS=1 ASAN_OPTIONS=allocator_may_return_null=1 \
		$< $(FUZZ)/corpus/$* -dict=$(FUZZ)/words -max_total_time=$(FUZZ_SECONDS) -timeout=30 \
		-max_len=65536 -artifact_prefix=$<- -verbosity=0 -print_funcs=0 -print_final_stats=1
