# gnuplot -c chart.gp FIGURES: the demo's errors, stock beside patched, as SVG.
set datafile separator tab
stats ARG1 using 2 nooutput
set terminal svg size 900, 110 + 44 * STATS_records font "sans,11" background "white" noenhanced
set title "One run of make demo (counters: emulated PMU)"
set xlabel "error, % of the truth"
set key top right
set style fill solid noborder
set border 3
set tics nomirror
set ytics scale 0
set lmargin at screen 0.46
set xrange [0:*]
set offsets 0, 15, 0, 0
set yrange [STATS_records - 0.4:-0.6]
plot for [kernel = 2:3] ARG1 using (0):0:(0):kernel: \
		($0 + 0.36 * (kernel - 3)):($0 + 0.36 * (kernel - 2)):ytic(1) \
		with boxxyerror linecolor rgb word("- #d55e00 #0072b2", kernel) \
		title word("- stock patched", kernel), \
	for [kernel = 2:3] ARG1 using kernel:($0 + 0.36 * (kernel - 2.5)): \
		(sprintf("%.2f%%", column(kernel))) with labels left offset 0.4, 0 notitle
