package firmament

// LimitReplies has replies split at so many bytes until restore is called.
func LimitReplies(bytes int) (restore func()) {
	old := replyBudget
	replyBudget = bytes
	return func() { replyBudget = old }
}
