"""How coding agents admit mistakes, reverse themselves, retry and puzzle, and how they take a correction."""

from .cues import Cue, CueSet
from .cues_cjk import AGENT_CJK, THOUGHT_CJK

_CONFUSION = {
    "admits": Cue(4.5, "admits a mistake", r"""
        my (?:own )?(?:bad|mistake|error|fault|oversight|misunderstanding|confusion|typo)|on my (?:part|end)|thats on me
        {i} {also}(?:wrong|mistaken|confused|sloppy|careless|overthinking|overcomplicat\w+|over-?engineer\w+)
        {i} {also}(?:forgot|forgotten|missed|overlooked|neglected|misread|misunderst\w+|misinterpreted|misspoke)
        {i} {also}(?:broke|broken|messed|screwed|conflated|mixed up|misjudged|miscounted|jumped|overstated|assumed)
        {i} {also}(?:accidentally|mistakenly|incorrectly|wrongly|inadvertently|erroneously|prematurely|failed to)
        i (?:should have|shouldve|shouldnt have|should not have)|{i} made (?:a|an|the same) (?:\w+ )?(?:mistake|error)
        i {didnt} {also}(?:account|notice|reali[sz]e|consider|catch|mean)(?:e?d)?
        {i} ~ the wrong|(?:bug|error|issue|regression|typo|problem)s? (?:that )?i (?:just )?(?:introduced|caused|made)
        my ~ (?:was|were|is|are) (?:\w+ )?(?:wrong|incorrect|flawed|off|mistaken|too|incomplete|broken|buggy|bad)
        my ~ (?:broke|caused|introduced|missed|didnt|did not|doesnt|failed|clobbered)
        i (?:\w+ )?got (?:\w+ ){0,2}(?:wrong|backwards|ahead of)|that was (?:me|my|sloppy|wrong of me)|i meant to
        i (?:\w+ )?(?:duplicated|left out|introduced (?:a|an) (?:bug|error|regression)|could have just|went too far)
        (?:bug|mistake|error|typo|flaw|problem) (?:is |was )?in my|my (?:earlier|previous|original) (?:claim|assumption)
        i was (?:being \w+|assuming|treating|framing)|correcting (?:myself|my|one thing|what i)
    """),
    "apologises": Cue(4.2, "apologises", r"""
        sorry|apologi[sz]e|apologies|oops|whoops|mea culpa
    """),
    "concedes": Cue(3.2, "concedes the point", r"""
        (?:youre|you are|you were) (?:\w+ )?(?:right|correct)|i stand corrected|no good reason
        thanks? (?:you )?for (?:catching|pointing|the correction|correcting)|fair (?:point|criticism)
    """),
    "caught": Cue(3.4, "concedes a slip", r"""
        (?:good|great|nice|excellent|sharp|fair) (?:catch|spot|eye)|well spotted|{you} (?:caught|spotted)
        {youre} (?:\w+ )?right to (?:question|push|call|flag|challenge|doubt)
    """),
    "reverses": Cue(4.4, "changes its mind", r"""
        .(?:wait|hold on|hang on|scratch that|never mind|on second thoughts?|on reflection|correction|no wait)$
        but wait|oh wait|actually\W+(?:wait|no)|wait (?:i|the|that|this|it|no|actually)
        {let_me} (?:\w+ )?(?:reconsider|rethink|re-think|step back|take a step back|start over|backtrack|think again)
        i (?:now |just )?reali[sz]ed?|going in circles|contrary to what i|i take (?:that|it) back
    """),
    "actually": Cue(3.0, "changes its mind", r"""
        .actually
    """),
    "retries": Cue(4.2, "tries another way", r"""
        (?:{let_me}|i need|and) ~ (?:different|another|alternative) (?:approach|way|strategy|tack|method|route)
        {let_me} (?:try|take|use) a (?:simpler|more \w+|cleaner|better) (?:approach|way)
        .(?:(?:a )?different approach$|retrying)
        {let_me} ~ (?:something else|differently)|trying (?:a different|another|again)
        (?:that|this|it|approach|fix|edit|change|attempt|command) {also}(?:didnt|did not) (?:work|help|fix|take|apply)
        (?:approach|edit|attempt|replacement|patch) (?:\w+ )?(?:failed|wont work|isnt working|doesnt work)
        .(?:that|this) (?:also |still )?(?:failed|wont work|isnt working|doesnt work|broke|made it worse)
        {let_me} (?:retry|redo|try (?:that |this |it )?again)
    """),
    "persists": Cue(3.3, "finds it still failing", r"""
        still (?:\w+ )?(?:fail\w*|broken|not|no|crash\w*|hang\w*|wrong|errors?|getting|seeing|happening|showing)
        still (?:doesnt|isnt|cant|the same|stuck)|same (?:error|failure)|(?:error|issue|problem) persists
    """),
    "puzzled": Cue(4.2, "is puzzled by a result", r"""
        ^(?:hm+|huh|odd|strange|weird|curious|uh oh|ugh)
        .(?:hm+|huh|strangely|oddly|surprisingly|weirdly)
        {thats} (?:\w+ )?(?:odd|strange|weird|unexpected|surprising|puzzling|confusing|suspicious|not right|wrong)
        {doesnt} (?:make sense|add up|look right|seem right)|not what i (?:expected|wanted|intended)|for some reason
        (?:not sure|unclear|{dont} understand|{dont} know) why|something (?:else )?(?:is|went|seems) (?:wrong|off)
        i (?:would have )?expected|(?:should|ought to) (?:work|have worked|be working)\W+but
    """),
    "surprised": Cue(2.0, "is surprised by a result", r"""
        ^(?:ah+|oh|aha|i see (?:-|that)|i see$|interesting|right$)
        turns out|apparently|unexpectedly|after all$|either$|wasnt expecting
    """),
    "diagnoses": Cue(1.0, "works out what went wrong", r"""
        i (?:can )?see (?:the|whats|what|my) (?:\w+ )?(?:issue|problem|happen\w+|going|wrong)|now i (?:see|understand)
        the (?:real |actual )?(?:issue|problem) (?:is|was)|the (?:real|actual) (?:issue|problem|cause|bug)
        i (?:\w+ )?(?:found|spotted|noticed?) (?:a|an|another) (?:\w+ )?(?:bug|issue|problem|mistake|flaw)
        .(?:it )?(?:looks like|seems)
    """),
    "reverts": Cue(2.5, "takes its change back", r"""
        {let_me} (?:\w+ )?(?:revert|undo|roll back|restore|put (?:\w+ )?back)|reverting
    """),
    "mends": Cue(2.0, "goes back to fix its work", r"""
        {let_me} (?:\w+ )?(?:fix|correct|adjust|repair|redo) (?:that|this|it|my)|fixing (?:that|it)
        i (?:need|have) to (?:fix|correct|redo)|{let_me} ~ with (?:the )?(?:proper|correct|right)
    """),
    "reworks": Cue(1.1, "reworks what it did", r"""
        {let_me} ~ (?:properly|correctly|more carefully|more closely|instead)|the (?:correct|right|proper) \w+$
        {let_me} (?:fix|correct) (?:a|an|the)|i need to (?:use|pass|put|be|read \w+ \w+ first)
        {let_me} (?:\w+ )?(?:restart|recreate|rewrite|restructure|rework|simplify|debug)
        {let_me} (?:\w+ )?re-?(?:apply|read|check|examine)
        (?:i need to|i should|needs? to) [^.]* instead|(?:check|see|understand|look at) (?:whats|why|what is|what went)
    """),
    "setback": Cue(1.2, "meets a setback", r"""
        failed|failing|{didnt} (?:\w+ )?(?:work|match|apply|run|get|find)|{doesnt} exist|timed out|broke|corrupted
        (?:syntax|compil\w+|build|type|import|lint) errors?
        (?:theres|there is|there was) (?:an?|still) ~ (?:error|issue)
        {isnt} (?:working|available|being|found|installed)|wrong
    """),
    "tries": Cue(0.9, "tries again", "{let_me} try"),
    "done": Cue(-1.2, "", r"""
        ^(?:done|(?:perfect|great|excellent|good)$|all|summary|heres|here is|here are|fixed)
    """),
}  # fmt: skip

_SHAPE = {
    "long": Cue(-1.0, ""),
    "after_failure": Cue(0.9, "", from_neighbours=True),
    "after_edits": Cue(0.4, "", from_neighbours=True),  # so what is wrong is likely to be its own work
}

# These say nothing of confusion. They are evidence about the turns around.
_FOR_NEIGHBOURS = {
    "agrees": Cue(0, "", r"""
        ^(?:right|true|fair|exactly|absolutely|agreed|understood|got it|indeed|noted|makes sense)
        ^(?:i see|i understand|ah+|oh)
    """),
    "takes_point": Cue(0, "", "(?:good|great|valid|excellent|fair) (?:point|call|observation|feedback)"),
    "claims": Cue(0, "", r"""
        fixed|resolved|should (?:now|work|be)|(?:works|working|passes|passing) now|now (?:works|pass\w*)|tests pass\w*
        done|implemented|successfully|try (?:it|again|now)|ready|complete
    """),
    "expects_failure": Cue(0, "", r"""
        (?:should|will|must|to|they|it) fail (?:first|now|before|without|until|since|because|initially)|should fail
        (?:verify|confirm|see|watch|check|ensure|sure|prove|expect)\w* ~ (?:tests? )?fails?|expected to fail
        (?:write|writing|add|adding|with) (?:a |the )?failing|tdd|red phase|tests? first|temporarily
    """),
    "failed_as_expected": Cue(0, "", r"""
        fail\w* ~ (?:as expected|as intended|as predicted|for the right reason)|expected(?:ly)? fail\w*|red phase
        as expected\W+~ fail\w*|(?:correctly|properly) fail\w*|(?:reproduc|confirm)\w+ the (?:bug|issue|problem)
        ^(?:good|great|perfect|excellent|confirmed)\W+~ fails?
    """),
    "asks": Cue(0, ""),
}  # fmt: skip

AGENT = CueSet(_CONFUSION | _SHAPE | _FOR_NEIGHBOURS, AGENT_CJK)
CONFUSION_CUES = (*_CONFUSION, *_SHAPE)

# Thinking is never confusion, but its opening often says how the agent took the last prompt.
THOUGHT = CueSet({
    "concedes": Cue(0, "", r"""
        (?:user is|theyre|they are|hes|shes|youre|users) (?:\w+ )?(?:right|correct|frustrated|annoyed|upset|correcting)
        i (?:\w+ )?(?:misunderstood|misread|forgot|missed|was wrong|made a mistake|should have|shouldnt have)
        my (?:mistake|bad)|(?:good|great) catch
    """),
    "agrees": Cue(0, "", r"""
        user (?:is )?(?:\w+ )?(?:pointing out|points out|pointed out|pushing back|questioning|clarifying|doesnt)
        (?:good|valid|fair) point
    """),
}, THOUGHT_CJK)  # fmt: skip
