"""Every size limit, in one place. docs/limits.md explains them."""

MAX_ACTIONS = 10_000_000
MAX_SWAP_ACTIONS = 8_192  # pairwise regrets take 8 n^2 bytes
MAX_DIMENSIONS = 6  # for learners and searches that lay a grid on a box
MAX_PIECES = 50_000_000  # in one batch
MAX_MAGNITUDE = 1e100  # sums of squares of such numbers still fit a double
MAX_METER_WORK = 1_000_000_000  # sources times loss entries, where sources pass MAX_SWAP_ACTIONS
MAX_KNAPSACK_ITEMS = 20_000  # in one instance; time grows with the square
MAX_SHIFTING_WORK = 100_000_000_000  # rounds times actions times switches
MAX_BALL_TABLE = 100_000_000  # sources times the larger of rounds and sources
MAX_SIMULATED_NUMBERS = 250_000_000  # held at once by one simulation: 2 GB
MAX_CORRELATED_EXPERTS = 4_096  # in a correlation matrix, whose root takes cubic time
MAX_COVER = 4_096  # DEPoM's points and CEPoM's pieces; a round takes n^2 exponentials
MAX_REDUCTION_ACTIONS = 2_048  # for BlumMansour and StoltzLugosi; a round takes cubic time
MAX_TREE_ROUNDS = 10**15  # TreeSwap's horizon and branching, which doubles must hold exactly
MAX_REPRODUCE_SEEDS = 1_000
MAX_PAYOFFS = 100_000_000  # in a game's table, which is held twice: 1.6 GB
MAX_PLAYERS = 30  # a table has an axis for each, and NumPy broadcasts at most 32
MAX_CHECK_WORK = 2_000_000_000  # joint actions times deviations tried, for a player on a continuum
MAX_AGENTS = 512  # bidders times values, in the auction with private values
MAX_PRICED_DEVIATIONS = 5_000_000  # pairs of actions, where a solver keeps a price for each
MAX_PLAY_ROUNDS = 10_000_000  # of self-play by learners, which keeps each joint action drawn
MAX_TUNER_DIMENSIONS = 3  # one outcome a round says too little about more
MAX_OPEN_ASKS = 1_000_000  # in memory; past it the oldest lapses
MAX_REMEMBERED_TELLS = 100_000  # in memory, to tell a repeat from a contradiction
MAX_AUDIT_ACTIONS = 1_024  # or bins; every pair of them holds a dozen bets
MAX_AUDIT_WORK = 250_000_000  # rounds times actions, in an audit: 2 GB of probabilities
