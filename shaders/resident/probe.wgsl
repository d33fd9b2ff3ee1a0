// Runs the law on pairs of flights, for the host to compare with its own.

struct Question {
    first: StoredFlight,
    second: StoredFlight,
    masses: vec4u,
}

struct Answer {
    bounced: Outcome,
    reflected: Outcome,
    meeting_time: Real,
    wall_time: Real,
    out_of_range: u32,
}

@group(0) @binding(1) var<storage, read> questions: array<Question>;
@group(0) @binding(2) var<storage, read_write> answers: array<Answer>;

@compute @workgroup_size(WORKGROUP)
fn probe(@builtin(global_invocation_id) id: vec3u) {
    let question = questions[id.x];
    let a = unpacked(question.first);
    let b = unpacked(question.second);
    var answer: Answer;
    let contact = meeting(a, b, ZERO);
    if below(contact.time, NEVER) {
        answer.meeting_time = contact.time;
        answer.bounced = bounce(a, b, vector_of(question.masses), contact, pair_depth(contact.time, a, b));
    }
    if WALLED {
        let wall = first_wall(a);
        if below(wall.time, NEVER) {
            answer.wall_time = wall.time;
            answer.reflected = reflect_off(a, question.masses.xy, wall, wall_depth(wall.time, a));
        }
    }
    answer.out_of_range = u32(out_of_range);
    answers[id.x] = answer;
}
