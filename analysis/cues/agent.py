"""How coding agents admit mistakes, reverse themselves, retry and puzzle, and how they take a correction."""

from .cjk import AGENT_CJK, THOUGHT_CJK
from .matcher import Cue, CueSet

# One of these is enough, or nearly.
_OUTRIGHT = {
    "admits": Cue(4.5, "admits a mistake", r"""
        my (?:own )?(?:bad|mistake|error|fault|oversight|misunderstanding|misreading|confusion|typo|miss|slip|bug)
        on my (?:part|end)|(?:thats|ones|is) on me|that was (?:me|my|sloppy|careless|premature|a mistake|an oversight)
        {i} {also}(?:wrong|mistaken|confused|sloppy|careless|overthinking|overcomplicat\w+|over-?engineer\w+|too \w+)
        {i} {also}(?:forgot|forgotten|missed|overlooked|neglected|mis(?:read|understood|spoke|took|\w\w+ed))
        {i} {also}(?:broke|broken|messed|screwed|conflated|mixed|jumped|overstated|assumed)
        {i} {also}(?:accidentally|mistakenly|incorrectly|wrongly|inadvertently|erroneously|prematurely|failed to)
        {i} {also}(?:guessed|hallucinated|fabricated|invented|made (?:that|it|this) up|clobbered|overwrote|botched)
        we (?:forgot|missed|overlooked|broke|accidentally)
        .(?:forgot|missed (?:one|an?|the|that)|typo|wrong \w+)
        i (?:should have|shouldve|shouldnt have|should not have)|{i} made (?:a|an|the same) (?:\w+ )?(?:mistake|error)
        i {didnt} {also}(?:account|notice|reali[sz]e|consider|catch|mean|think|follow|actually \w+|properly)(?:e?d)?
        i ~ (?:the wrong|too (?:much|many|early|soon|quickly|far)|incorrectly)|by (?:mistake|accident)
        (?:bug|error|issue|regression|typo|problem|mess)s? (?:that )?i (?:just )?(?:introduced|caused|made|created)
        my ~ (?:was|were|is|are|had|has) (?:\w+ )?(?:wrong|incorrect|flawed|off|mistaken|too|incomplete)
        my ~ (?:was|were|is|are|had|has) (?:\w+ )?(?:broken|buggy|bad|a bug|typo|flaw|misleading|premature|backwards)
        my ~ (?:broke|caused|introduced|missed|didnt|did not|failed|clobbered|wasnt|was not|accidentally|assumed)
        i (?:\w+ )?(?:got|had) (?:\w+ ){0,2}(?:wrong|backwards|ahead of|mixed up|carried away)|i meant to
        i (?:\w+ )?(?:duplicated|left out|introduced (?:a|an) (?:bug|error|regression)|could have just)
        (?:bug|mistake|error|typo|flaw|problem|issue|gap) (?:is |was )?(?:in|with) my|caused by my
        (?:fail\w*|broke\w*|errors?) (?:is |are )?(?:because i|because (?:of )?my|from my|by my)|because i {didnt}
        my (?:earlier|previous|original|initial|first) (?:claim|assumption|statement|diagnosis|answer|attempt|guess)
        i was (?:being \w+|assuming|treating|framing)|correcting (?:myself|my|one thing|what i)|i owe you
    """),
    "apologises": Cue(4.2, "apologises", r"""
        sorry|apologi[sz]e|apologies|oops|whoops|mea culpa
    """),
    "concedes": Cue(2.8, "concedes the point", r"""
        (?:youre|you are|you were) (?:\w+ly |quite )?(?:right|correct)(?:$| -| that| about| and| on| again| to be)
        i stand corrected|no good reason
        thanks? (?:you )?for (?:catching|pointing|the correction|correcting)|fair (?:point|criticism|challenge|pushback)
    """),
    "caught": Cue(3.4, "concedes a slip", r"""
        (?:good|great|nice|excellent|sharp|fair) (?:catch|spot|eye)
        well spotted|(?:you|youve) (?:caught|spotted)|right to (?:question|push|call|flag|challenge|doubt|be)
    """),
    "reverses": Cue(4.4, "changes its mind", r"""
        .(?:wait|hold on|hang on|scratch that|never mind|on second thoughts?|on reflection|correction|no wait)(?:$| -)
        but wait|oh wait|actually\W+(?:wait|no)
        .wait (?:i|the|that|this|it|no|actually)
        {let_me} (?:\w+ )?(?:reconsider|re-?think|re-?assess|step back|take a step back|start over|start fresh)
        {let_me} (?:\w+ )?(?:backtrack|back up$|think again|re-?evaluate|retract)|change of plan
        i (?:now |just )?reali[sz]ed?|going in circles|contrary to (?:what i|my)|i take (?:that|it) back|spoke too soon
    """),
    "retries": Cue(4.2, "tries another way", r"""
        (?:try|take|use|need|find|to|with) (?:a different|another|an alternative) (?:approach|way|strategy|tack|angle)
        {let_me} (?:try|take|use) a (?:simpler|more \w+|cleaner|better|\w+ly different) (?:approach|way)
        .(?:(?:a )?(?:different|new) approach$|retrying|falling back|one more try|second attempt)
        {let_me} ~ (?:something else|differently)|trying (?:a different|another|again)|im retrying
        (?:that|this|it|{means}) (?:still |also )?(?:didnt|did not) (?:\w+ )?(?:work|help|fix|take|apply|stick|land)
        (?:approach|edit|attempt|replacement|patch|sed) (?:\w+ )?(?:failed|wont work|isnt working|doesnt work)
        .(?:that|this) (?:also |still )?(?:failed|wont work|isnt working|doesnt work|broke|made it worse|backfired)
        {means} (?:was|is|got) (?:\w+ )?(?:wrong|too (?:broad|greedy|narrow|strict|aggressive|loose)|mangled|malformed)
        .(?:{thats} not|that wasnt|that isnt) (?:it$|the (?:cause|issue|problem|culprit))
        .(?:no luck|same result|that made (?:it|things) worse)
        {means} was incomplete|had no effect
        (?:is|its) getting (?:too )?(?:complicated|complex|messy)|{let_me} try (?:another|a different)
        {let_me} (?:retry|redo|try (?:that |this |it )?again)
    """),
    "persists": Cue(3.3, "finds it still failing", r"""
        still (?:\w+ )?(?:fail(?:s|ing|ed)?|broken|crash\w*|hang\w*|wrong|errors?|erroring|happening|complain\w+)
        still (?:not|no|getting|seeing|showing|doesnt|isnt|cant|the same|stuck|nothing|times out|timing out)
        still (?:has|have|an?|some) (?:\w+ )?(?:issue|error|problem)s?|keeps? (?:failing|getting|timing|hitting)
        same (?:error|failure)|(?:error|issue|problem|failure) (?:persists|remains|is still)|(?:failed|failing) again
    """),
    "puzzled": Cue(4.2, "is puzzled by a result", r"""
        ^(?:odd|strange|weird|curious|uh.oh|ugh|oh no|yikes|argh|oof)
        .(?:hm+|huh|strangely|oddly|surprisingly|weirdly|curiously)
        {thats}\W+(?:very |really |a bit )?(?:odd|strange|weird|unexpected|surprising|puzzling|suspicious|not right)
        ^{thats} (?:\w+ )?(?:wrong|confusing|concerning|not it|not good)
        {doesnt} (?:make sense|add up|look right|seem right)|not what i (?:expected|wanted|intended)|for some reason
        (?:not sure|unclear|{dont} understand|{dont} know|{cant} see) why|im (?:puzzled|surprised|stumped|missing)
        something(?:s| else is| is| went| seems) (?:\w+ )?(?:wrong|off|going on|odd|strange|weird)
        i (?:would have |had )?expected|i was expecting|i thought (?:i|it|that|the|we)
        which is (?:odd|strange|unexpected)
        (?:should|ought to) (?:have )?(?:\w+ )?\w+\W+(?:but|yet)
    """),
}  # fmt: skip

# Most stumbles are told in plain words, as two halves: something is amiss, and the agent goes over its ground again.
_AMISS = {
    "surprised": Cue(2.0, "is surprised by a result", r"""
        ^(?:ah+|oh|aha|i see (?:-|that)|i see$|interesting|right$)
        turns out|apparently|unexpectedly|after all$|either$|wasnt expecting|somehow
    """),
    "diagnoses": Cue(1.2, "works out what went wrong", r"""
        i (?:can |now )?(?:see|understand) (?:the|whats|what|my) (?:\w+ )?(?:issue|problem|happen\w+|going|wrong|error)
        now i (?:see|understand)(?:$| why| what)|(?:that|which) explains|thats why
        the (?:issue|problem) (?:is|was|must|might|may|seems)|the (?:real|actual) (?:issue|problem|cause|bug)
        i (?:\w+ )?(?:found|spotted|noticed?) (?:a|an|another) (?:\w+ )?(?:bug|issue|problem|mistake|flaw)
        .(?:it )?(?:looks like|seems|appears)
    """),
    "setback": Cue(1.2, "meets a setback", r"""
        failed|failing|{didnt} (?:\w+ )?(?:work|match|apply|run|get|find|pick|return)|{doesnt} exist|timed out|broke
        (?:syntax|compil\w+|build|type|import|lint) errors?|(?:was|were|got) (?:rejected|blocked|denied|lost|reverted)
        (?:theres|there is|there was) (?:an?|still) (?:\w+ )?(?:error|issue|problem|conflict)
        {isnt} (?:working|available|being|found|installed|imported|defined|accepted|supported|persisted|saved|applied)
        wrong|corrupted|mangled|garbled|stray|leftover|shadow(?:s|ed)|duplicate \w+|complain\w+|false positive
        regression
        i (?:hit|ran into|got) an?|{isnt} (?:on the path|in scope|a valid)|(?:already|is) in use
        (?:requires|needs) (?:an?|sudo)
        (?:doesnt|does not) (?:have|support|accept|like|allow|take|expose|recogni[sz]e|work)|(?:is|are) still \w+
    """),
}  # fmt: skip

_GOING_BACK = {
    "reverts": Cue(2.5, "takes its change back", r"""
        {let_me} (?:\w+ )?(?:revert|undo|roll back|restore|put (?:\w+ )?back|go back|back out)
        .(?:reverting|restoring)
    """),
    "mends": Cue(2.0, "goes back to fix its work", r"""
        {let_me} (?:\w+ )?(?:fix|correct|adjust|repair|redo) (?:that|this|it|my)|(?:fixing|correcting) (?:that|it|my)
        {let_me} (?:fix|adjust|correct)$|read (?:the file|it) first|(?:im|so im) re-?(?:running|reading|applying)
        .i (?:need|have) to (?:fix|correct|redo)
        with (?:the )?proper \w+$|{let_me} \w+ (?:it |that |again )?with the (?:correct|right)
    """),
    "reworks": Cue(1.3, "reworks what it did", r"""
        {let_me} ~ (?:properly|correctly|instead|manually|directly)|the (?:correct|right|proper) \w+$|this time
        (?:{let_me}|and|to) (?:fix|correct) (?:a|an|the)|i need to (?:use|pass|put|be|read \w+ \w+ first)
        {let_me} (?:\w+ )?(?:restart|recreate|rewrite|restructure|rework|simplify|refine|narrow|force|work around)
        re-?(?:apply|add|do|stage)(?:ing)?|instead$|needs refinement
    """),
    "looks_again": Cue(1.3, "looks again", r"""
        more (?:carefully|closely|precisely)|closer (?:look|inspection)|{let_me} (?:\w+ )?(?:re-?(?:read|check|examine))
        (?:check|see|understand|look at|investigate|out) (?:why|whats (?:actually |really )?(?:happening|going|wrong))
        (?:look|looking|at it|code|error|output|file) again|{let_me} (?:debug|dig deeper)|debugging to
        the actual (?:error|output|behavio\w+)
    """),
    "tries": Cue(1.2, "tries again", r"""
        {let_me} try|try (?:with|without|using)
        .trying
    """),
}  # fmt: skip

_ROUTINE = {
    "done": Cue(-1.8, "", r"""
        ^(?:done|(?:perfect|great|excellent)$|all|summary|heres|here is|here are|fixed|added|committed|pushed)
        ^(?:build|tests?) (?:is |now )?(?:complete|succeeded|pass(?:es|ed)?)$
        ^(?:ive|i have) (?:\w+ly )?(?:added|created|updated|implemented|completed|fixed)
        heres (?:a summary|the summary|what (?:i|was|changed))|summary of|changes made
    """),
    "proceeds": Cue(-0.8, "", r"^(?:now (?:let|i need|ill|add|update|run)\w*|next|first|ill|i will)"),
    "supposes": Cue(-3.0, "", r"""
        if (?:i|im|ive|my) (?:\w+ ){0,2}(?:wrong|missed|misread|broke|misunderstood)|if (?:it|its|you|that) still
        (?:would you like|want) (?:me )?to (?:take|try|revert)
    """),
    "not_its_own": Cue(-1.5, "", r"""
        pre-?existing|unrelated|as expected|(?:is|are|thats) (?:expected|intentional|normal)|nothing broke
    """),
}  # fmt: skip

_SHAPE = {
    "long": Cue(-1.0, ""),
    "after_failure": Cue(0.9, "", from_neighbours=True),
    "after_edits": Cue(0.6, "", from_neighbours=True),  # so what is wrong is likely to be its own work
    "after_complaint": Cue(0.6, "", from_neighbours=True),
    "explains_report": Cue(-2.5, "", from_neighbours=True),  # of a bug that it was asked to look into
}

# These say nothing of confusion. They are evidence about the turns around.
_FOR_NEIGHBOURS = {
    "agrees": Cue(0, "", r"""
        ^(?:right|true|fair|exactly|absolutely|agreed|understood|got it|indeed|noted|makes sense)
        ^(?:i see|i understand|ah+|oh)
    """),
    "withdraws": Cue(0, "", r"^(?:reverted|restored|undone|corrected|fixed|stopp(?:ed|ing)|i wont|ill stop)"),
    "takes_point": Cue(0, "", "(?:good|great|valid|excellent|fair) (?:point|call|observation|feedback)"),
    "claims": Cue(0, "", r"""
        fixed|resolved|should (?:now|work|be)|(?:works|working|passes|passing) now|now (?:works|pass\w*)|tests pass\w*
        done|implemented|successfully|try (?:it|again|now)|ready|complete
    """),
    "expects_failure": Cue(0, "", r"""
        (?:should|will|must|to|they|it) fail (?:first|now|before|without|until|since|because|initially)|should fail
        (?:verify|confirm|see|watch|ensure|sure|prove|expect)(?:ing)? (?:that )?{tests} (?:\w+ )?fails?|expected to fail
        (?:write|writing|add|adding|with) (?:a |the )?failing|tdd|red phase|tests? first|temporarily
    """),
    "failed_as_expected": Cue(0, "", r"""
        fail\w* ~ (?:as expected|as intended|as predicted|for the right reason)|expected(?:ly)? fail\w*|red phase
        as expected\W+~ fail\w*|(?:correctly|properly) fail\w*|(?:reproduc|confirm)\w+ the (?:bug|issue|problem)
        ^(?:good|great|perfect|excellent|confirmed)\W+{tests} (?:now )?fails?
        ^(?:(?:as )?expected|reproduced|red)$
    """),
    "asks": Cue(0, ""),
}  # fmt: skip

AGENT = CueSet(_OUTRIGHT | _AMISS | _GOING_BACK | _ROUTINE | _SHAPE | _FOR_NEIGHBOURS, AGENT_CJK)

# Thinking is never confusion, but its opening often says how the agent took the last prompt.
THOUGHT = CueSet({
    "concedes": Cue(0, "", r"""
        (?:user is|theyre|they are|hes|shes|youre|users) (?:\w+ )?(?:right|correct|frustrated|annoyed|upset|correcting)
        i (?:\w+ )?(?:misunderstood|misread|forgot|missed|was wrong|made a mistake|should have|shouldnt have)
        my (?:mistake|bad)|(?:good|great) catch
    """),
}, THOUGHT_CJK)  # fmt: skip
