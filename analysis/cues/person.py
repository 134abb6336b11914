"""How people tell a coding agent that it went wrong, and how they say other things that sound alike."""

from .cjk import PERSON_CJK
from .matcher import Cue, CueSet

_SAID = {
    "no": Cue(3.0, "says no", r"""
        ^(?:no+|nope|nah|naw|noo+pe|negative|not quite|not really|not exactly)$
        ^(?:no+|nope|nah) (?:no|i|im|you|u|we|it|its|that|thats|this|the|just|dont|do|not|use|keep|please|but|wait)
        ^not (?:that|this|those|there|here|like|what|the|in|from|just|only)
        .(?:no no|nono+|nope)
    """),
    "wrong": Cue(3.6, "says it is wrong", r"""
        {thats} (?:all |just |so |also |still |\w+ly |plain |very )?(?:wrong|worng|incorrect|false|backwards|nonsense)
        {isnt} (?:quite |really |exactly )?(?:right|correct|true|accurate|it$|the (?:right|correct|point|issue|problem))
        not (?:quite |really |exactly |at all )?(?:what|how|where|the way|the one) (?:i|we|id|im|ive)
        {isnt} (?:what|how|where) (?:i|we|it|this|that)|(?:thats|that is|this is) not (?:the|a|an|what|how|my)
        {youre} (?:\w+ )?(?:wrong|mistaken|confused|confusing|lying|hallucinating|guessing|overthinking|missing)
        (?:looks?|seems?|feels?|sounds?|is|are|was) (?:\w+ly |a bit |a little |kinda |all )?(?:wrong|incorrect|off$)
        {doesnt} (?:look|seem|feel|sound) (?:quite )?(?:right|correct|good|like)
        (?:makes no|{doesnt} (?:\w+ )?make) ~ sense
        .(?:wrong|incorrect|not correct|not right|not true)
        (?:{thats}|{youre}|{you} \w+ed|{you} (?:have|got|put|took|ran)) (?:\w+ ){0,2}the (?:wrong|opposite)
        (?:to|in|on|from) the wrong \w+|(?:other|wrong) way (?:a?round)
        {you} (?:have|got) (?:it|that|this|them) (?:wrong|backwards)
        {doesnt} (?:answer|address) (?:my|the|what)|misses the point|{thats} (?:a lie|not it)|never (?:said|asked)
        i (?:disagree|{dont} agree|{dont} think (?:so|thats|that is|this is|you|its))
    """),
    "faulty": Cue(1.4, "points out a mistake", r"""
        wrong|incorrect(?:ly)?|mistakes?|inaccurate|misleading|inconsistent|typo|not (?:correct|right|properly)
    """),
    "still": Cue(3.4, "says it still fails", r"""
        (?:still|stil|sitll) (?:\w+ )?(?:not|no|nothing|fail\w*|broken|wrong|crash\w*|errors?|erroring|hang\w*|stuck)
        (?:still|stil|sitll) (?:{doesnt}|{isnt}|{cant}|(?:the )?same|there|here|missing|empty|blank|off|bad|too|red)
        (?:still|stil|sitll) (?:see|sees|seeing|get|gets|getting|got|happen\w*|show\w*|say\w*|appear\w*|throw\w*)
        (?:{doesnt}|{isnt}|not) (?:\w+ )?(?:either|still)$
        .(?:(?:its|i get|i got|getting|exact|exactly) )?(?:the )?same (?:error|issue|problem|result|failure|bug|thing$)
        (?:nothing|not much) (?:has )?(?:changed|happen\w+)|no (?:change|difference|luck|dice|effect|improvement)$
        (?:didnt|did not|doesnt|does not) (?:\w+ )?(?:fix|help|solve|resolve|change anything|do it$)
        (?:its|looks|is) (?:exactly )?the same(?:$| as before)|(?:red|happening|doing it|happened) again
        {isnt} (?:fixed|solved|resolved)|not (?:fixed|solved)
        (?:issue|problem|error|bug) (?:persists|remains|is back|is still)|(?:fail\w*|broken?|wrong|crash\w*) again
        still (?:looks?|does|has|have|uses?|returns?) (?:the same|it|that|the old)|keeps \w+ing
        ^still \w+
        .still (?:the|an?|\w+(?:ing|s))
    """),
    "broken": Cue(2.0, "says it does not work", r"""
        (?:{doesnt}|{isnt}|not) (?:\w+ ){0,2}(?:work|works|working|wokr|compile|compiling|build|load|loading)
        (?:doesnt|does not|didnt|not) (?:do|doing) anything|does nothing|(?:blank|white|black|empty) (?:page|screen)
        out of (?:sync|place)
        {dont} think ~ (?:works?|is working)|(?:is|are|looks?) (?:\w+ )?(?:overlapping|misaligned|clipped|duplicated)
        (?:{doesnt}|{isnt}|not) (?:\w+ )?(?:show|appear|render|display|updat|start|open|trigger|fir)(?:e|ed|ing|n)?
        i (?:{dont}|{cant}|{didnt}) (?:\w+ )?(?:see|find|get|open|click|scroll|type|select|run)
        (?:is|are|its|looks?|seems?|got|now|all|\w+ly) (?:broken|borked|busted|messed up|garbled|cut off|gone|stuck)
        (?:is|are) (?:blank|missing|invisible)$|not (?:seeing|getting)
        (?:doesnt|dont|does not|do not) (?:match|line up)
        (?:says|shows|returns|prints|get) (?:undefined|null|nan|nothing)|only works|no such
        stopped working|nothing (?:happens|shows|appears|works)|disappeared|crashe[sd]|hangs|freezes|flickers?
    """),
    "fails": Cue(1.0, "reports an error", r"""
        {meets} (?:(?:an?|this|these|the|some) (?:\w+ )?)?(?:errors?|exceptions?|warnings?)
        fails|failed|failing|errors? out|errored|(?:a|another|one|small) (?:bug|problem|regression)|fix (?:this|it|that)
        (?:is|are) missing|(?:theres|there is|there are|i see) no
    """),
    "checks_fail": Cue(1.4, "says the checks fail", r"""
        (?:tests?|lint\w*|build|ci|checks?|pipeline|typecheck|compil\w+) (?:\w+ ){0,2}(?:fail\w*|red$|broken?|unhappy)
    """),
    "broke": Cue(3.2, "says the change broke something", r"""
        (?:{you}|youve|that|this|it|changes?|fix|edit|we) (?:just |have |has |\w+ly )?(?:broke|broken|ruined|destroyed)
        (?:messed|screwed|fucked|mucked) (?:\w+ )?up|(?:even|its|is|got|looks|made it|thats|now|much) worse|regressed
        made (?:it|things) (?:\w+ )?(?:slower|worse|harder)
        now (?:it|its|i|im|the \w+|nothing|we|they|there) (?:\w+ )?(?:{doesnt}|{isnt}|{cant}|fails?|crash\w*|broken|not)
        now (?:i|im|we|were) (?:get|getting|see|seeing)|(?:broken|fails|failing|crashes|gone|missing) now
        (?:we|{you}|it) (?:just |have )?lost|(?:is|are) (?:\w+ )?(?:lost|gone) now|oh no
        (?:worked|was working|was fine|was better|looked better) (?:\w+ )?(?:before|earlier|previously)|used to work
        (?:after|since) (?:your|the last|that|this|the latest) (?:\w+ )?(?:change|edit|fix|commit|refactor)e?s?
    """),
    "omitted": Cue(3.4, "says something was left out", r"""
        (?:{you}|youve) (?:\w+ )?(?:forgot|forgotten|missed|skipped|ignored|overlooked|omitted|left out|failed to)
        {you} (?:\w+ )?(?:{didnt}|misunderst\w+|misread|misinterpreted|lied|made (?:that|it|this) up|hallucinated)
        {you} (?:should have|shouldve|{shouldnt}|were supposed to|are supposed to|werent supposed|keep|kept)
        {youre} (?:not|still|just|only) \w+ing|{you} (?:arent|are not|(?:still|only) (?:\w+ed|did|have|need|use))
        {you} {dont} (?:understand|get|listen)|{you} left ~ (?:in|out|behind)
        .(?:forgot|missed|missing) (?:the|an?|one|to)
        {you} (?:were|was) (?:meant|asked|told) to|{you} (?:cant|cannot) just|without (?:asking|my permission|checking)
        did {you} (?:even|actually|really|just|forget|miss|not)|(?:didnt|havent|arent) {you}
    """),
    "why_you": Cue(3.0, "asks why the agent did that", r"""
        why (?:\w+ ){0,2}(?:did|do|are|would|have|were|didnt|dont|arent|havent|cant|r) {you}|why {you}|whyd {you}
        what (?:the \w+ )?(?:are|r|did|have|were) {you} (?:\w+ )?(?:doing|do$|done$|talking|thinking)
        who (?:told|asked|said)|what happened to|wheres (?:the|my)|where did ~ (?:go|come from)
    """),
    "doubts": Cue(1.3, "doubts the result", r"""
        (?:are|r) {you} (?:\w+ )?sure|{you} sure|is (?:that|this|it) (?:really|actually|even|right|correct|true)
        .(?:why|how come|shouldnt|wouldnt|isnt|arent|doesnt|didnt|dont we|wasnt|really$)
        i thought|i (?:was )?expect(?:ed|ing)|supposed to|do we (?:really|actually|even)|im confused
        i {dont} (?:understand|get it|follow|think)|did {you}|have {you}|weird|strange|odd
    """),
    "told": Cue(3.6, "says it was already explained", r"""
        (?:i|ive|we) (?:have |had |just |already |\w+ly ){0,2}(?:told|said|asked (?:you|u|for|to)|meant|ment|specified)
        i {didnt} (?:\w+ )?(?:ask|say|said|tell|told|want|mean|request)(?:ed)?|nobody asked
        (?:as|like) i (?:\w+ )?(?:mentioned|explained|wrote|stated)|how many times|for the (?:\w+) time$|i repeat
        (?:claude|agents|gemini)\.md says|(?:read|follow) (?:the|your) (?:instructions|rules)
        (?:we|i) already (?:discussed|decided|agreed|explained|tried|did)|we (?:agreed|discussed this|went over)
        (?:re-?read|read) (?:my|what i)
        .(?:i mean|again, \w+|remember, \w+|listen$|pay attention)
        what i mean(?:t)? (?:is|was)|im (?:talking|asking) about|my point
        .i (?:only |just )?wanted
        .i (?:wanted|asked for) (?:an?|the|it|them|you)
    """),
    "undo_it": Cue(1.5, "asks to undo it", r"""
        (?:revert|undo|roll ?back) (?:all (?:of )?)?(?:that|this|it|those|these|your|what|everything|the last)
        (?:put|change|bring|add|set|move|switch|roll) (?:it|that|this|them|those) back
        ^(?:revert|undo)
    """),
    "undo": Cue(2.2, "asks to undo it", r"""
        revert|undo|roll ?back|roll (?:it|that|this) back|(?:put|change|bring|add|set|move|switch) ~ back
        (?:what|how|like) (?:we|i|it) (?:had|was|looked) ~ before|(?:get|want) (?:it|that|them) back
        go back to (?:the (?:old|previous|original|last|first)|how|what)|restore (?:it|that|the|my|them)
        start (?:over|again)|redo|(?:way|how|as) it was|scrap (?:that|it)
    """),
    "stop": Cue(2.4, "tells the agent to stop", r"""
        .(?:stop|hold on|hang on|hold up|whoa|woah|halt|abort|enough)$
        .(?:stop|quit) (?:\w+ing|it|that|this|with)
        ^wait(?:$| (?:wait|what|why|no|a sec|a min|i|you|we|did|do|does|is|are|that|this|it|lets|please))
    """),
    "forbids": Cue(1.4, "tells the agent not to", r"""
        .(?:{dont}|never|no need)
        (?:we|i|{you}) {dont} (?:\w+ )?(?:need|want|use|have to)|{shouldnt}|not (?:needed|necessary|allowed)
    """),
    "forbids_first": Cue(1.2, "tells the agent not to", r"""
        ^(?:stop \w+ing|{dont}|never|(?:we|i|{you}|it|this|that) (?:{dont}|{shouldnt}|{cant}))
    """),
    "dislikes": Cue(2.2, "does not like the result", r"""
        {dont} (?:\w+ )?(?:like|love) (?:it|that|this|the|how)|i {dont} want|i hate
        (?:not|{isnt}) (?:\w+ )?(?:a fan|happy|good|great|ideal|acceptable|helpful|useful|enough|relevant)
        too (?:much|many|long|big|small|large|verbose|complex|complicated|slow|wide|narrow|dark|bright|short|\w+y)
        (?:is|are|its|way|bit|looks?|feels?|still) too \w+
        (?:is|thats|its|way) to (?:much|many|long|big|small|slow)|annoying|unreadable|bloated|clunky|janky|meh
        (?:quite|very|so|really|pretty|a bit|overly) (?:verbose|wordy|noisy|repetitive|confusing|convoluted|cluttered)
        less (?:verbose|wordy|noisy)|(?:keep|make) it (?:shorter|simpler)
        (?:dont|do not) need (?:all )?(?:that|this|those)
        over-?(?:kill|engineer\w*|complicat\w*)|ugly|hacky?|a (?:workaround|band.?aid)|awful|terrible|horrible|useless
        pointless|sloppy|silly
        (?:looks?|is|thats|its|seems?|feels?) (?:\w+ )?(?:bad|messy|a mess|confusing|redundant|unnecessary|excessive)
    """),
    "annoyed": Cue(2.6, "sounds exasperated", r"""
        wtf|wth|ffs|omg|ugh+|argh+|bruh|dude|jesus|jeez|sigh|come on|cmon|seriously|the (?:hell|fuck|heck)
        idiot\w*|moron|bullshit|ridiculous|are {you} (?:kidding|serious|stupid)|fuck (?:you|sake)
        ^(?:huh|what|eh|wat)\?
        (?:what|why|really|again|this|that|it|doing) ?(?:\?\?|\?!|!\?)
    """),
    "instead": Cue(0.9, "asks for it another way", r"""
        instead|rather than|id rather|i(?: would|d)? prefer|should (?:only |just |always )?(?:be|use|have|go|live|stay)
        , not|not an? \w+$|can(?:t| not) (?:we|you) just|why not|just use|try again|try harder
    """),
    "approves": Cue(-1.0, "", r"""
        ^(?:yes|yep|yeah|yup|sure|great|perfect|nice|cool|awesome|excellent|good|thanks|thank you|lgtm|looks good)
        (?:it|that|this|everything) (?:works|worked)|works now|go ahead|sounds good|, (?:great|thanks|nice|perfect)$
    """),
    "delighted": Cue(-4.5, "", r"""
        ^(?:(?:yes|yep|great|perfect|thanks|nice)\W+)?(?:{thats} )?(?:exactly|just|precisely) (?:what|how|as) (?:i|we)
        ^(?:(?:yes|yep|great|perfect|thanks|nice)\W+)?{thats} (?:what|how) (?:i|we) (?:wanted|meant|asked|needed)
        ^(?:no|nope|nah)\W+(?:{thats} (?:all|fine|ok|okay|good|it)|all good|looks good)(?:$| for)
        no longer (?:crash|fail|hang|error)\w*|(?:bug|error|issue|problem|warning)s? (?:is|are) gone
        .(?:nothing (?:is )?wrong|not (?:bad|wrong)|no (?:more )?(?:errors|issues|problems|complaints))$
    """),
    "supposes": Cue(-3.5, "", r"""
        (?:if|when|unless|in case) (?:the|an?|it|its|they|any\w*) ~ (?:wrong|incorrect|fails?|{doesnt}|{isnt}|still)
        if (?:we|{you}) (?:\w+ )?(?:broke|missed|forgot)|(?:anything|is it|does it|do we) still|tests? that fails?
        (?:make sure|ensure|verify|check (?:that|if|whether)) ~ (?:\w+ )?(?:still|{doesnt}|{isnt})
    """),
    "own_fault": Cue(-3.0, "", "my (?:bad|mistake|fault)|i was wrong|i (?:misspoke|messed up)"),
    "easy_going": Cue(-2.0, "", r"""
        i (?:forgot|changed my mind)|i {dont} (?:know|mind|care|remember|have)|never ?mind|nvm
        no (?:worries|problem|rush|thanks|thank you)|{youre} right|on second thoughts?|{dont} (?:worry|forget)
        {dont} (?:change|edit|modify|touch|implement|write|code) (?:anything|any \w+|yet)
    """),
}  # fmt: skip

_SHAPE = {
    "pasted_error": Cue(1.4, "pastes an error"),
    "pasted_output": Cue(0.5, "pastes output"),
    "blunt": Cue(0.7, ""),  # a complaint, and little else
    "curt": Cue(0.8, ""),  # a quibble, and little else
    "image": Cue(0.6, "sends a screenshot"),
    "shouts": Cue(1.0, "shouts"),
    "long": Cue(-1.0, ""),
    "names_failure": Cue(0, ""),  # pasted or typed
}

_CONTEXT = {
    "conceded": Cue(2.8, "the agent concedes", from_neighbours=True),
    "admitted": Cue(2.2, "the agent admits a mistake", from_neighbours=True),
    "point_taken": Cue(1.6, "the agent takes the point", from_neighbours=True),
    "agreed": Cue(0.7, "the agent takes the point", from_neighbours=True),
    "repairs": Cue(1.0, "the agent goes back to fix it", from_neighbours=True),
    "undone": Cue(1.2, "an edit is then undone", from_neighbours=True),
    "after_stop": Cue(1.3, "the agent was just stopped", from_neighbours=True),
    "with_refusal": Cue(0.8, "a call was refused for it", from_neighbours=True),
    "during_work": Cue(0.4, "", from_neighbours=True),
    "after_edits": Cue(0.4, "", from_neighbours=True),
    "error_after_claim": Cue(1.5, "the agent had claimed success", from_neighbours=True),
    "repeated": Cue(0.8, "it was said before", from_neighbours=True),
    "after_correction": Cue(0.5, "", from_neighbours=True),
    "nothing_edited": Cue(-1.0, "", from_neighbours=True),  # so the bug is not the agent's
    "reworked": Cue(0, "the agent then changes its own work", from_neighbours=True),
    "failure_after_edits": Cue(0, "", from_neighbours=True),
    "before_any_edit": Cue(0, "", from_neighbours=True),
    "after_question": Cue(0, "", from_neighbours=True),
    "answers_question": Cue(-2.0, "", from_neighbours=True),
}

PERSON = CueSet(_SAID | _SHAPE | _CONTEXT, PERSON_CJK)
COMPLAINTS = PERSON.mask(
    "wrong still broken checks_fail broke omitted why_you told undo stop forbids_first dislikes annoyed"
)
QUIBBLES = PERSON.mask("faulty fails forbids instead")
