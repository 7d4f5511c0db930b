# The English that the pattern extractor knows, by the role it plays. No domain's vocabulary belongs here.
# Hyphens are read as spaces, and the longest phrase wins.

# A note whose title has one of these states no facts. Other hedges are too common in names.
doubtfulTitles: [proposal, proposals, proposed, precedents, comparables, benchmarks, hypothetical, playbook]

# Regexes that tell which version a value is from, where a note gives several. `^…$` is the whole of a label.
earlier: ['drafts?', 'initial(ly)?', 'original(ly)?', 'previous(ly)?', earlier, '^(before|pre)',
  '^(was|from|prior|then)$']
later: [final, finally, signed, executed, execution, definitive, agreed, amended, amendment, revised, updated, current, currently,
  latest, now, '^(after|to|new|(at )?(signing|closing|close)|actual|outcome|result)$']

roles:
  # Nouns that name a measure of a thing, and so add no second thing.
  NOUN: [amount, amounts, period, periods, term, terms, duration, length, size, sizing, percentage, percent, pct, "%",
    level, figure, number, count, total, sum, value, date, day, time, timing, tenor, window, days, weeks, months,
    years, mos, yrs, $, usd, eur, gbp, details, summary, basis, requirement, rate, tail, scope, anniversary, "no."]
  # Words that tie a thing to its value without changing the claim.
  LINK: [is, are, was, were, be, being, has, have, had, did, does, do, which, lasts, last, lasted, lasting, runs, run,
    ran, running, set, sets, fixed, stands, stood, standing, sit, sits, sat, sitting, equals, equal, equaled, equalled,
    equaling, equalling, equivalent, totals, totaled, totalled, totaling, totalling, amounted, amounting, comes, came,
    coming, works out, worked out, remains, remain, remained, stays, stay, stayed, unchanged, still, exactly, precisely,
    just, only, also, then, each, all, in all, flat, full, a full, sized, pegged, priced, valued, worth, stated,
    specified, defined, recorded, listed, reads, says, states, means, represents, representing, covers, constitutes,
    constituting, applies, apply, applying, continues, continue, continuing, extends, extend, extending, spans,
    spanning, survives, binds, binding, bound, in force, in effect, in place, effective, imposed, required, provides,
    provided for, calls for, subject to, carries, "i.e.", namely, set up, receives, receive, received, out, back, here,
    there, currently, again, therefore, indeed, actually, as amended, as usual, as is standard, falls, occurs, occurred,
    takes place, took place, happened, as follows, as expected, as proposed, as requested, as discussed, "'s", "’s",
    "'ve", "’ve", "'re", "’re", came in, comes in, came to, puts it, didn, doesn, hasn, haven, isn, wasn,
    just to confirm, writing to confirm, can confirm, this is to confirm, we confirm, i confirm, hereby confirm,
    instead, altogether, to be clear]
  SHALL: [will, shall, must, "'ll", "’ll"]
  PERFECT: [has been, have been, had been, been]
  # Verbs whose object exists. After any verb that no list knows ("opposes a 10% reserve"), it may not.
  GRANT: [includes, include, included, contains, contain, contained, features, featured, requires, require, imposes,
    impose, gives, give, gave, given, giving, grants, grant, granted, gets, get, takes, take, took, taken, obtained,
    secured, won, uses, used, adds, added, creates, establishes, specifies, stipulates, mandates, involves, shows,
    lists, records, reflects, provide, provided, carry, carried, sign, signs, signed up to, signed up for, accepts,
    accept, faces, face, posted, announced, announces, completed, completes, handled, handling, documented, leaves, left with,
    entered, pay, pays, paying]
  # Verbs that put an amount somewhere, or keep it there.
  PLACE: [held, hold, holds, holding, placed, place, places, put, puts, deposited, delivered, transferred, deposit,
    deposits, funded, funded with, established, created, fund, funds, kept, keep, keeps, retained, withheld, set aside,
    reserved, parked, paid, payable, wired, allocated, going, go, went, locked, locked up, tied up, maintained,
    stays open, remains in place, goes, withhold, withholds, deliver, delivers, transfer, retain, retains]
  # Verbs for which a time after them is the thing's length.
  END: [released, release, releases, releasing, release date, expires, expire, expired, expiring, expiry, expiration,
    ends, end, ended, ending, lapses, lapse, lapsing, terminates, terminating, falls away, sunsets, paid out, until,
    through, come back, comes back, goes back, returned]
  SETTLE: [agreed, agree, agrees, agreed upon, settled, settle, landed, ended up, ended at, finalized, finalised, final,
    finally, confirmed, confirms, accepted, signed off, closed, locked in, ultimately, eventually, in the end,
    compromised, conceded, approved, negotiated, got, signed, executed, actual, settles, lands, land, end up, ends up,
    wound up, met in the middle, split the difference, shook hands, shook on, verified, definitive]
  CHANGE: [reduced, increased, raised, lowered, cut, extended, shortened, lengthened, changed, revised, amended,
    corrected, updated, adjusted, bumped, trimmed, dropped, rose, fell, moved, grew, shrank, renegotiated, reset, up,
    down, doubled, halved, upped, pared, narrowed, went up, went down, came down, brought down, negotiated down,
    negotiated up, talked down, knocked down, pushed up, scaled back, repriced, upsized, downsized, reduces, reducing,
    increases, increasing, raises, raising, lowers, lowering, cuts, cutting, shortens, shortening, lengthens, changes,
    revises, amends, corrects, adjusts, bumps, trims, drops, rises, moves, brings, bringing, brought, stretched, lifted,
    boosted, decreased, slashed, shaved, climbed, jumped, slipped, retraded, restated, modified, risen, fallen, grown,
    gone up, gone down, come down, comes down, goes up, goes down, pushed out, been pushed, was pushed, go up, go down,
    come up, bumped up, moved up, revised up, stepped up, shrinks, shrunk, grows, climbs, doubles, halves]
  NOW: [now, today, later, subsequently, since then, since been, became, becomes, become, update, correction, edit,
    scratch that, make that, is actually, was actually, has since, have since, new figure, new number, new amount,
    new total, correct figure, correct number, right figure, right number, "'s actually", "’s actually", i meant,
    i mean, should read, should have said]

  # A wish, a guess or a custom.
  HEDGE: [could, might, may, should, ought, can, maybe, perhaps, possibly, possible, probably, probable, likely,
    unlikely, potential, potentially, hopefully, ideally, ideal, apparently, reportedly, allegedly, supposedly, rumor,
    rumour, rumored, rumoured, heard, recommend, recommends, recommended, recommending, recommendation, advise, advised,
    wish, wishes, seek, seeks, seeking, sought, push, pushes, pushed, pushing, pressing, pressed, floating, pitched,
    tabled, on the table, opened at, opened with, opening, holding out, looking for, looking at, angling, leaning, hope,
    hopes, hoped, hoping, aim, aims, aiming, goal, targeting, targeted, our target, prefer, prefers, preferred,
    preference, willing, prepared to, ready to, open to, try, tries, tried, trying, plan to, plans to, planning,
    planned, intend, intends, expect, expects, expected, expecting, anticipate, anticipates, anticipated, estimate,
    estimates, estimated, "est.", forecast, projected, guess, think, thinks, thought, believe, believes, recall, assume,
    assumes, assumed, assumption, assumptions, suppose, imagine, say, let's, let us, model, models, modeled, modelled,
    modeling, modelling, consider, considers, considered, considering, under consideration, contemplated, contemplates,
    contemplating, exploring, weighing, discuss, discussed, discussing, discussion, discussions, debated, debating,
    argued, argues, arguing, negotiating, being negotiated, under negotiation, in negotiation, indicative, indicated,
    tentative, tentatively, provisional, provisionally, preliminary, placeholder, illustrative, illustration,
    hypothetical, hypothetically, scenario, scenarios, option, options, alternative, alternatives, alternatively,
    fallback, walk away, best case, worst case, example, examples, "e.g.", for instance, sample, template, boilerplate,
    question, questions, open issue, open issues, open point, open points, open item, open items, todo, to do, check,
    verify, confirm, need to, needs to, typical, typically, usual, usually, normal, normally, generally, in general,
    common, commonly, customary, customarily, often, rarely, seldom, sometimes, always, tend, tends, average, averages,
    averaged, median, norm, market, is standard, are standard, industry standard, our standard, standard practice,
    rule of thumb, as a rule, failed to, unable to, needs, need, opposed, opposes, policy is, guideline, guidelines,
    benchmark, benchmarks, survey, surveys, study, studies, comparable, comparables, comps, comparison, compare, cf,
    idea, possibility, chance, seems, seem, doubt, urge, urged, urges, lobbying, threatened, standard for, live with,
    go in at, went in at, for reference, precedent, precedents, unrelated, unlike, limits, this industry, this sector,
    this space, this region, elsewhere, we saw, we have seen, we see, last time, last year, historically, range, ranges, ranged,
    ranging, varies, vary, either, respectively, mistakenly, wrongly, incorrectly, erroneously,
    makes sense, make sense, excessive, unreasonable, overkill, plan b, authorised to, authorized to, authority to,
    a draft, an article, once worked, will only, standard form, our form, house form]
  # A wish that the other side can accept.
  OFFER: [propose, proposes, proposed, proposing, proposal, proposals, suggest, suggests, suggested, suggesting,
    suggestion, ask, asks, asked, asking, request, requests, requested, requesting, want, wants, wanted, wanting,
    wishlist, demand, demands, demanded, demanding, insist, insists, insisted, insisting, offer, offers, offered,
    offering, counter, counters, countered, counteroffer, counterproposal, floated, came back with, position, positions,
    they're at, "they’re at", they are at]
  # An earlier state.
  PAST: [originally, original, initially, at first, previously, formerly, former, used to, old, earlier draft,
    prior draft, previous draft, first draft, earlier version, prior version, previous version, started at,
    started with, started out]
  WOULD: [would, "'d", "’d"]
  # Takes back what was just said, even from the next clause.
  RETRACT: [rejected, rejects, reject, refused, refuses, declined, declines, turned down, said no, pushed back,
    pushing back, objected, objects, resisted, resisting, balked, withdrew, replaced, superseded, obsolete, outdated,
    void, off the table, fell through, no longer, typo, wrong, incorrect, mistake, error, not agreed, not been agreed,
    not agree, not accepted, not accept, not final, not confirmed, not settled, not yet, nothing agreed,
    nothing is agreed, yet to, unconfirmed, unverified, unsigned, undecided, unresolved, unclear, unsure, not sure, tbd,
    tbc, to be confirmed, to be agreed, to be determined, to be negotiated, still open, remains open, awaiting, pending,
    subject to approval, subject to board, subject to confirmation, subject to negotiation, subject to change, too long,
    too high, too low, too short, unacceptable, non starter, nothing has been agreed, nothing was agreed, no idea,
    nothing is signed, to be revisited, gave up, given up, talked them out of, talked us out of, backed off,
    unenforceable, deal breaker, dealbreaker]
  # The thing itself is gone.
  REMOVE: [withdrawn, abandoned, scrapped, deleted, deletes, removed, removes, struck, strikes, stricken, eliminated,
    eliminates, waived, waives, cancelled, canceled, voided, was dropped, were dropped, been dropped, later dropped,
    is gone, is out, is dead, taken out, did away with]
  CONDITION: [if, unless, whether, provided that, assuming, in the event, in case, as long as, so long as, depending,
    depends, contingent on, contingent upon, conditional on, conditioned on, on condition, otherwise]
  NOT: [not, "'t", "’t", "‘t", "´t", wonʼt, doesnʼt, isnʼt, never, cannot, nor, neither]
  NO: ["no", none, without, nobody, nothing in, nothing herein, instead of, rather than, in lieu of, in place of,
    as opposed to, versus, vs, "vs.", compared to, compared with, replacing, replaces]
  # A promise not to, without a "not".
  BAN: [prevent, prohibit, preclude, restrict, refrain, refrains, abstain, prohibited, prohibits, prohibiting, barred,
    bars, barring, banned, bans, forbidden, forbids, precluded, precludes, prevented, prevents, restrained, restrains,
    restricted, restricts, stay out, stays out, keep out]
  # Makes a value a limit, and not the value.
  BOUND: [up to, at least, at most, more than, less than, greater than, longer than, shorter than, higher than,
    lower than, fewer than, no more than, not more than, no less than, not less than, no longer than, no later than,
    not to exceed, not exceed, exceed, exceeds, exceeding, exceeded, in excess of, above, below, beyond, between,
    within, maximum, max, "max.", minimum, min, "min.", capped, north of, south of, upwards of, as much as,
    as high as, as low as, or more, or less, or longer, or higher, or lower, or so, ish, "<", ">", "≤",
    "≥", every, additional, extra, further]
  ROUGHLY: [about, around, approximately, approx, "approx.", roughly, nearly, almost, circa, "c.", "ca.", "~", "≈",
    close to]
  # After a value, makes it a distance or a rate.
  OFFSET: [ago, earlier, before, prior to, ahead, behind, away, late, early, left, remaining, overdue, longer, shorter, higher, lower,
    more, less, increase, decrease, reduction, extension, discount, premium, per annum, per year, per month, annually,
    monthly, "p.a.", apiece, complete, done]
  # Before the name for an entity, makes it another one.
  ELSEWHERE: [other, another, prior, previous, similar, different, separate, past, recent, most, many, some, such,
    their last, our last, its last, "'s last", "’s last",
    the last, an earlier, the earlier, next, future, competing, sister]
  PORTION: [half, third, thirds, quarter, part, portion, partial, partially, tranche, tranches, first, rest, remainder,
    balance]

  # Harmless phrases that hold a word of the lists above.
  WORD: [of the market, in the same market, common stock, common shares, stock options, not only]

  THE: [the, these, those, its, their, our, his, her, your, my, both]
  THIS: [this]
  THAT: [that]
  AN: [a, an, any]
  IT: [it, the latter]
  WE: [we, they, i, he, she, both sides, everyone]
  WH: [what, how, where, remind me, can you confirm, could you confirm, please confirm, do you know, do we know,
    how long, how much, how big, how large, how many]
  YES: ["yes", yep, yeah, correct, that is right, that's right, "that’s right"]
  OF: [of]
  FOR: [for, during, x, "×", at any time within, at any time during]
  TO: [to, to just, to only]
  AT: [at, "@", as]
  IN: [in, into]
  ON: ["on", upon, as of]
  FROM: [from]
  WITH: [with]
  AFTER: [after, following, post, once, commencing, beginning, starting]
  PREPOSITION: [by, under, over, per, against, across, throughout, via, among, regarding, re, including, excluding,
    covering, pending the, pending any, pursuant to, according to, in may, of may, since, anywhere in]
  AND: [and, "&", plus, "+", as well as, along with, together with]
  OR: [or]
  BUT: [but, however, although, though, while, whereas, despite, notwithstanding, yet, so, because, when]
  COMMA: [","]
  SEMICOLON: [";", "·", "•", "|"]
  COLON: [":", "="]
  DASH: ["-", "–", "—"]
  SLASH: ["/"]
  ARROW: ["→", "⇒", replaced by, replaced with, superseded by]
  OPEN: ["("]
  CLOSE: [")"]
  QUESTION: ["?", "[", "]"]  # square brackets mark a figure that is not settled
  SILENT: [".", "!", '"', "'", "“", "”", "‘", "’", "#", "…"]

# The first words of the offsets that leave an amount what its anchor calls it.
ratesOfPayment: [per, annually, monthly]
