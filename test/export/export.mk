M4 := $(BUILD)/cortex_m4
M4_CC := arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Os \
	-std=c99 -Wall -Wextra -pedantic -Werror -Wdouble-promotion --specs=nano.specs

$(M4)/train: test/export/cortex_m4/train.c $(SHARED)
	$(QUIET) $(LINK_PROGRAM)

$(M4)/pole.c: $(M4)/train
	$(QUIET) $< >$@

$(M4)/firmware.elf: test/export/cortex_m4/firmware.c $(M4)/pole.c
	$(QUIET) $(M4_CC) --specs=rdimon.specs -Wl,--section-start=.vectors=0 $^ -lm -o $@

# Only what pole_act() reaches, the math library included. It may take 6,000 bytes.
$(M4)/pole.elf: $(M4)/pole.c
	$(QUIET) $(M4_CC) -nostartfiles -Wl,--entry=pole_act,--gc-sections $^ -lm -o $@

.PHONY: test-cortex-m4 run-cortex-m4
test: test-cortex-m4

test-cortex-m4: $(SHARED) ## Balance a pole with exported C on an emulated Cortex-M4
	@if command -v arm-none-eabi-gcc >/dev/null && command -v qemu-system-arm >/dev/null; \
	then $(MAKE) --no-print-directory run-cortex-m4; \
	else echo "SKIPPED $@: it needs gcc-arm-none-eabi, libnewlib-arm-none-eabi and qemu-system-arm"; fi

run-cortex-m4: $(M4)/firmware.elf $(M4)/pole.elf
	timeout 120 qemu-system-arm -machine mps2-an386 -display none -monitor none -serial none \
		-semihosting -icount shift=0 -kernel $<
	@arm-none-eabi-size $(M4)/pole.elf | awk 'NR == 2 { print "The policy takes", $$1 + $$2, \
		"bytes of flash and", $$2 + $$3, "bytes of static RAM"; exit $$1 + $$2 > 6000 }'
