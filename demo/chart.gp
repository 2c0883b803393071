# gnuplot -c chart.gp FIGURES: the demo's errors, stock beside patched, as SVG.
set datafile separator tab
stats ARG1 using 2 nooutput
set terminal svg size 900, 110 + 44 * STATS_records font "sans,13" background "white" noenhanced
set title "Distance from the truth in one run of make demo (counters: emulated PMU)"
set xlabel "error, % of the truth"
set key bottom right
set style fill solid noborder
set border 3
set tics nomirror
set logscale x
floor = 1e-3
set xrange [floor:3000]
set xtics ("0.001 or less" floor, 0.01, 0.1, 1, 10, 100, 1000)
set yrange [STATS_records - 0.4:-0.6]
shown(error) = error > floor ? error : floor
text(error) = sprintf("%.3g%%", error)
plot for [column = 2:3] ARG1 using (floor):0:(floor):(shown(column(column))): \
		($0 + 0.36 * (column - 3)):($0 + 0.36 * (column - 2)):ytic(1) \
		with boxxyerror linecolor rgb word("- #d55e00 #0072b2", column) \
		title word("- stock patched", column), \
	for [column = 2:3] ARG1 using (shown(column(column))):($0 + 0.36 * (column - 2.5)): \
		(text(column(column))) with labels left offset 0.4, 0 font ",11" notitle
