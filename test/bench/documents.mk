$(BUILD)/bench/documents: test/bench/documents.c test/io/giants.c test/faults/specimens.c $(SHARED)
	$(QUIET) $(LINK_PROGRAM) -Itest -Ilibqrl

.PHONY: bench-documents
bench: bench-documents
bench-documents: $(BUILD)/bench/documents ## Time and weigh saving and loading the largest files
	$< $(BUILD)/bench/giant.json
