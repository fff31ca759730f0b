package rank

// The weights and constants were chosen on half of the tasks that docs/retrieval.md reports on.
var weights = [signals]float64{
	fileWords: 1, symbolWords: 1.5, nameWords: 0.6, pathWords: 0.45,
	namedSymbol: 0.35, namedPath: 0.55, stackFrame: 0.9, graphRank: 0.6, embedding: 0.6,
}

const (
	// titleWeight is added to a word or a name in the text's first line. One that occurs once has 1.
	titleWeight = 2.0

	// BM25's b: how much length counts against a file, a symbol, and the names in a file.
	fileLength   = 0.75
	symbolLength = 0.7
	namesLength  = 0.3
	// nameShare is what a word in a symbol's name adds to the symbol, against a word that fills its body.
	nameShare = 0.3
	// outerFrameShare is what a stack frame counts against the one that it calls.
	outerFrameShare = 0.7

	testDamping      = 0.5
	asideDamping     = 0.7
	generatedDamping = 0.4
	proseDamping     = 0.5
	dataDamping      = 0.35
	// nextSymbolDamping applies again to each further symbol of a file, so that one file does not fill the list.
	nextSymbolDamping = 0.7
)

const symbolsPerFile = 4

// These steer [Survey].
const (
	surveyedFiles = 6
	maxLikely     = 40
	// A lead needs enoughWords of the text's words, or enoughWorth of their weight.
	enoughWords = 4
	enoughWorth = 0.34
	maxFrames   = 3
	// ambiguousShare is the share of the best score that a file needs for a name with several meanings to be taken for its own.
	ambiguousShare = 0.8
)

// These give the odds that a change touches a symbol. They started from a logistic fit on the same tasks.
const (
	// fileFallOff is the power of a file's share of the best score, by which its symbols count.
	fileFallOff = 3.0
	// firstFileOdds is a further factor for the best file, however close the next one is.
	firstFileOdds = 3.0

	// Each of these is the logarithm of a factor.
	wordsEvidence    = 3.0 // it has the best words of all files
	titleEvidence    = 1.0 // its name is the one in its file that best fits the text's first line
	topLevelEvidence = 0.8 // it is the file's imports and tables, which change along with its functions
	placeEvidence    = 2.2 // the text points at one of its lines
	bonusEvidence    = 0.3 // for each unit of [search.favour]
)
