# Takes pairs of a folder and a file. Runs each file in that folder, in a module of its own.
jobs = collect(Iterators.partition(copy(ARGS), 2))
empty!(ARGS)
for (folder, file) in jobs
    println("Running ", file)
    cd(() -> Base.include(Module(), file), folder)
end
