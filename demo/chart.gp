# gnuplot -c chart.gp FIGURES: the demo's errors, stock beside patched, as SVG.
# A row is a name, then an error and its label for each kernel.
set datafile separator tab
stats ARG1 using 2 nooutput
set terminal svg size 960, 110 + 34 * STATS_records font "sans,11" background "white" noenhanced
set title "One run of make demo (counters: emulated PMU)"
set xlabel "error, % of the truth"
set key top right
set style fill solid noborder
set border 3
set tics nomirror
set ytics scale 0
set lmargin at screen 0.5
set logscale x
set format x "%g"
least = 0.01
set xrange [least:1e5]
set yrange [STATS_records - 0.4:-0.6]
bar(kernel) = column(2 * kernel) > least ? column(2 * kernel) : least
plot for [kernel = 1:2] ARG1 using (least):0:(least):(bar(kernel)): \
		($0 + 0.4 * (kernel - 2)):($0 + 0.4 * (kernel - 1)):ytic(1) \
		with boxxyerror linecolor rgb word("#d55e00 #0072b2", kernel) \
		title word("stock patched", kernel), \
	for [kernel = 1:2] ARG1 using (bar(kernel)):($0 + 0.4 * (kernel - 1.5)): \
		(strcol(2 * kernel + 1)) with labels left offset 0.4, 0 font "sans,10" \
		textcolor rgb word("#a04600 #005a8c", kernel) notitle
