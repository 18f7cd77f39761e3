# The tests give the library a clock and files of their own, and count its calls to BLAS.
$(BUILD)/test/platform: SUITE_LDFLAGS := -Wl,--wrap=clock_gettime,--wrap=fopen \
	-Wl,--wrap=cblas_dgemm,--wrap=cblas_dsyrk
