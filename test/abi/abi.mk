ABI := $(BUILD)/abi

# The exported functions and the types of include/qrl.h; the handles stay opaque.
$(ABI)/libqrl.abi: $(SHARED) test/abi/abi.mk
	$(QUIET) abidw --header-file include/qrl.h --drop-private-types --exported-interfaces-only \
		--no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed --no-architecture \
		--no-parameter-names --type-id-style hash --out-file $@ $<

# No function's type names the enumerations, so abidw does not see them. Limits may rise.
$(ABI)/constants.txt: include/qrl.h
	$(QUIET) grep -oE 'QRL_[A-Z0-9_]+ = -?[0-9]+' $< | grep -vE '^QRL_(MAX|VERSION)_' >$@

.PHONY: check-abi abi-baseline check-install
check-abi: $(ABI)/libqrl.abi $(ABI)/constants.txt ## Fail on an incompatible change of the ABI
	$(PYTHON) test/abi/check_abi.py test/abi $(ABI)

abi-baseline: $(ABI)/libqrl.abi $(ABI)/constants.txt ## Record today's ABI as the one to keep
	cp $^ test/abi

check-install: all ## Install into a scratch folder, and build programs against it
	MAKE="$(MAKE)" CC="$(CC)" CXX="$(CXX)" test/abi/check_install.sh
