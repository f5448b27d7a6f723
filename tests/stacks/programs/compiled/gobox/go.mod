module example.org/gobox

go 1.19

require example.org/pool v1.0.0

replace example.org/pool => ./pool
