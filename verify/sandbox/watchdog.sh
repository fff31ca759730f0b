# Reads a process group's number and its family's mark, then waits for its input to close, which happens when the host dies.
# A host that outlives the group kills this script first.
read -r group mark || exit
read -r _
kill -s KILL -- "-$group"
for limits in $(grep -ls "^Max file locks  *$mark " /proc/[0-9]*/limits); do
	pid=${limits%/limits}
	[ "$mark" = 0 ] || kill -s KILL "${pid#/proc/}"
done
